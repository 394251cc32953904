import { useQuery } from '@tanstack/react-query';
import { serviceRoutes, type RouteCheck } from '@weir/contracts';
import type { Problem, QuotaDocument } from '@weir/policy';
import { useMemo } from 'react';
import { call } from '../api/client';
import { refreshMs } from '../api/queries';
import { useSession } from '../shell/session';
import { nameProblems } from './submit';

/** Of the rules, only whether any has an upstream bears on routes. So editing them asks nothing anew. */
function routingOf({ rules, ...settings }: QuotaDocument): QuotaDocument {
  const upstream = rules.find((rule) => rule.upstream)?.upstream;
  return { ...settings, rules: upstream ? [{ name: 'any', by: 'all', limit: '1/s', upstream }] : [] };
}

/** What stands in the way of a valid draft in other services and tenants. Without an answer, proposing tells. */
export function useRouteCheck(
  document: QuotaDocument | undefined,
  isNew: boolean,
): { problems: Problem[]; warnings: Problem[] } {
  const { tenant, whyNot } = useSession();
  const config = document && routingOf(document);
  const { data } = useQuery({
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
    refetchInterval: ({ state }) => ((state.data?.clash ?? state.data?.problems[0]) ? refreshMs : false),
    gcTime: 0,
  });
  return useMemo(
    () => ({
      problems: data?.problems ?? [],
      warnings: data?.clash ? [{ path: 'pathPrefix', message: data.clash }] : [],
    }),
    [data],
  );
}
