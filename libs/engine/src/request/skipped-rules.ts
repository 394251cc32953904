// Finds the rules that a call from Envoy skips because it lacks an entry that they need.
import type { Rule } from '@weir/policy';
import type { Notices } from '../notices';
import type { RequestContext } from './context';
import { descriptorKeyOf, entriesOfSource } from './descriptor-entries';

/** Collects over the descriptors of one call, since one of them may count a rule that another skips. */
export class SkippedRules {
  private missing: Map<Rule, Set<string>> | undefined = undefined;

  /** Takes the rules whose `by` the descriptor lacks out of its matches. Notes those that `matter`. */
  removeFrom(context: RequestContext, matters: (rule: Rule) => boolean): void {
    const { service, identity, request } = context;
    context.matches = context.matches.filter((match) => {
      const source = match.compiled.countedBy.missingSource(identity, match);
      const { rule } = match.compiled.entry;
      if (source && matters(rule)) this.add(rule, entriesOfSource(source, service.config.policy)[0]!);
      return !source;
    });
    if (request.method !== undefined && request.target !== undefined) return;
    for (const { ruleSet } of service.documents) {
      for (const [{ entry }, field] of ruleSet.undecided(identity)) {
        if (matters(entry.rule)) this.add(entry.rule, field);
      }
    }
  }

  /** Counts a notice for each noted rule that none of these descriptors was counted under. */
  report(notices: Notices, contexts: readonly RequestContext[]): void {
    if (!this.missing) return;
    for (const { matches } of contexts) {
      for (const { compiled } of matches) this.missing.delete(compiled.entry.rule);
    }
    for (const [{ name }, entries] of this.missing) {
      for (const entry of entries)
        notices.countSkippedRule(contexts[0]!.service, name, descriptorKeyOf(entry));
    }
  }

  private add(rule: Rule, entry: string): void {
    this.missing ??= new Map();
    this.missing.set(rule, (this.missing.get(rule) ?? new Set<string>()).add(entry));
  }
}
