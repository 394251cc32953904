// Step 2: which rules count the request, and which upstreams may serve it.
import type { Match } from '@weir/policy';
import type { EngineRule } from '../config/documents';
import type { RequestContext, RuleMatches } from './context';

export function match(context: RequestContext): void {
  const { service, identity, request } = context;
  const matches = matchingRules(context);
  context.upstreams =
    service.documents[0].ruleSet.upstreamsFor(identity, matches) ?? service.config.policy.upstreams;
  // The proxy answers 404 where there is no upstream, which must use up nothing.
  const hasNoUpstream = context.upstreams.length === 0 && !request.peerIsGateway && service.isProxying;
  if (!context.blocked && !context.exempt && !hasNoUpstream) context.matches = matches;
}

/** The service's own rules first, then those of its shared quotas. */
export function matchingRules({ service, identity }: RequestContext): RuleMatches {
  let matches: Match<EngineRule>[] = [];
  for (const { ruleSet } of service.documents) matches = ruleSet.match(identity, matches);
  return matches;
}
