import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  useInfiniteQuery,
  useQuery,
  type UseInfiniteQueryResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import { type Me, type Page, type Route, type RouteAnswer, type RouteRequest } from '@weir/contracts';
import { ApiError, call } from './client';

export const sessionKey = ['session'];

function noticeEndedSession(error: Error): void {
  // A wrong password is a 401 too, so the control plane is asked whether the session still stands.
  if (error instanceof ApiError && error.status === 401)
    void queryClient.refetchQueries({ queryKey: sessionKey });
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeEndedSession }),
  mutationCache: new MutationCache({
    // One change shows in many places, and a refusal often means that the screen was out of date.
    onSettled: () => void queryClient.invalidateQueries(),
  }),
  defaultOptions: {
    queries: {
      // A control plane on this machine answers while the browser believes that it is offline.
      networkMode: 'always',
      retry: (failures, error) => failures < 1 && !(error instanceof ApiError && error.isRefusal),
    },
    // Passwords and new tokens pass through mutations, so none is kept after its form has closed.
    mutations: { networkMode: 'always', gcTime: 0 },
  },
});

/** Forgets all that the last person saw. */
export function switchSession(me: Me | null): void {
  queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== sessionKey[0] });
  queryClient.setQueryData(sessionKey, me);
}

/** How often a screen asks again for what others may change. */
export const refreshMs = 5000;

interface Options<Answer> {
  enabled?: boolean;
  gcTime?: number;
  refetchInterval?: number | ((answer: Answer) => number);
}

/** What never loaded isn't asked for on a timer, or its screen would flicker between failed and loading. */
function onceLoaded<Answer>(
  interval: Options<Answer>['refetchInterval'],
): (query: { state: { data?: Answer } }) => number | undefined {
  return ({ state: { data } }) => {
    if (data === undefined) return undefined;
    return typeof interval === 'function' ? interval(data) : interval;
  };
}

/** Reads from the API. Every `useMutation` makes it read again. */
export function useApi<R extends Route>(
  route: R,
  request: RouteRequest<R>,
  options?: Options<RouteAnswer<R>>,
): UseQueryResult<RouteAnswer<R>> {
  return useQuery({
    queryKey: [route.path, request],
    queryFn: () => call(route, request),
    ...options,
    refetchInterval: onceLoaded(options?.refetchInterval),
  });
}

export type PagedQuery<Item> = UseInfiniteQueryResult<Item[]>;
type ItemOf<R extends Route> = RouteAnswer<R> extends Page<infer Item> ? Item : never;

/** A list, page by page. While a changed filter loads, the last rows stay. */
export function usePaged<R extends Route>(
  route: R,
  request: RouteRequest<R> & { query: object },
  options?: { refetchInterval: number },
): PagedQuery<ItemOf<R>> {
  return useInfiniteQuery({
    queryKey: ['paged', route.path, request],
    queryFn: async ({ pageParam: cursor }) =>
      (await call(route, { ...request, query: { limit: 50, ...request.query, cursor } })) as Page<ItemOf<R>>,
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ nextCursor }) => nextCursor,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    placeholderData: keepPreviousData,
    refetchInterval: onceLoaded(options?.refetchInterval),
  });
}
