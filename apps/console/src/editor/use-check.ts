import { useQuery } from '@tanstack/react-query';
import { serviceRoutes, type RouteCheck } from '@weir/contracts';
import { locateField, type Problem, type QuotaDocument } from '@weir/policy';
import { useMemo } from 'react';
import { call } from '../api/client';
import { refreshMs } from '../api/queries';
import { useSession } from '../shell/session';
import { parsePath } from './draft/data';
import { checkDraft, type CheckedDraft, type Content } from './draft/draft';
import { forForm } from './form/user-source';
import { nameProblems } from './submit';

interface Check {
  checked: CheckedDraft;
  /** Which live service has the draft's route. */
  clash: string | undefined;
  /** For content that is newer than the checked one. */
  check: (content: Content) => CheckedDraft;
}

/** Checks a draft by itself, against the service that it is for, and against the routes of other services. */
export function useCheck(service: string | undefined, content: Content, inYaml: boolean): Check {
  const { document } = checkDraft(content);
  const routes = useRouteCheck(!service || document?.service === service ? document : undefined, !service);
  const checked = useMemo(
    () => checkFor(service, content, inYaml, routes),
    [service, content, inYaml, routes],
  );
  return {
    checked,
    clash: routes?.clash,
    check: (latest) => (latest === content ? checked : checkFor(service, latest, inYaml)),
  };
}

function checkFor(
  service: string | undefined,
  content: Content,
  inYaml: boolean,
  routes?: RouteCheck,
): CheckedDraft {
  const checked = checkDraft(content);
  const located = (problem: Problem): Problem =>
    'text' in content ? { ...problem, ...locateField(content.text, parsePath(problem.path)) } : problem;
  const added = [...renameProblems(service, checked), ...(routes?.problems ?? [])].map(located);
  const problems = [...added, ...checked.problems];
  const clashes = routes?.clash ? [located({ path: 'pathPrefix', message: routes.clash })] : [];
  return {
    ...checked,
    ...(added.length > 0 && { document: undefined, policy: undefined }),
    problems: inYaml ? problems : forForm(problems),
    warnings: [...clashes, ...checked.warnings],
  };
}

/** The draft of an existing service must not be proposed for another. */
function renameProblems(service: string | undefined, { document, data }: CheckedDraft): Problem[] {
  const name = (document ?? data)?.service;
  if (!service || typeof name !== 'string' || name === service) return [];
  return [{ path: 'service', message: `Must stay "${service}". For another name, create a new service.` }];
}

/** Of the rules, only whether any has an upstream bears on routes. So editing them sends no new request. */
function routingOf({ rules, ...settings }: QuotaDocument): QuotaDocument {
  const upstream = rules.find((rule) => rule.upstream)?.upstream;
  return { ...settings, rules: upstream ? [{ name: 'any', by: 'all', limit: '1/s', upstream }] : [] };
}

/** Undefined without an answer. Proposing and publishing make the same checks. */
function useRouteCheck(document: QuotaDocument | undefined, isNew: boolean): RouteCheck | undefined {
  const { tenant, whyNot } = useSession();
  const config = document && routingOf(document);
  return useQuery({
    queryKey: [serviceRoutes.checkRoutes.path, tenant, isNew, config],
    queryFn: async (): Promise<RouteCheck> => {
      const params = { tenant, service: config!.service };
      const { problems, clash } = await call(serviceRoutes.checkRoutes, {
        params,
        body: { config: config! },
      });
      return { problems: [...(isNew ? await nameProblems(params) : []), ...problems], clash };
    },
    enabled: config !== undefined && whyNot('propose') === undefined,
    // Somebody else may give out the host, or free the route.
    refetchInterval: ({ state: { data } }) => ((data?.clash ?? data?.problems[0]) ? refreshMs : false),
    gcTime: 0,
  }).data;
}
