import type { UseQueryResult } from '@tanstack/react-query';
import { versionRoutes, type ServiceDetail, type VersionDetail } from '@weir/contracts';
import { checkStoredDocument, type QuotaDocument } from '@weir/policy';
import { useMemo } from 'react';
import { useApi } from '../api/queries';
import { useServiceRef } from '../shell/session';
import type { Base, Draft } from './draft/draft';

export function useVersion(version: number | null | undefined): UseQueryResult<VersionDetail> {
  const params = { ...useServiceRef(), version: version ?? 0 };
  return useApi(versionRoutes.getVersion, { params }, { enabled: !!version });
}

export function useBase(
  version: number | null | undefined,
  { config, yamlComments: comments }: Partial<Pick<ServiceDetail, 'config' | 'yamlComments'>> = {},
): Base | null {
  return useMemo(() => {
    if (!version || !config) return null;
    // Checking puts the fields in their usual order.
    const document = checkStoredDocument(config).document ?? (config as QuotaDocument);
    return { version, document, comments: comments ?? [] };
  }, [version, config, comments]);
}

/** The draft on the base that it has by now: the version that it revises may have gone live since. */
export function useCurrentBase(draft: Draft, live: Base | null): Draft {
  const { from = 0, base } = draft;
  const isAhead = live !== null && live.version !== base?.version && from > (base?.version ?? 0);
  const revised = useVersion(isAhead && from !== live.version ? from : undefined).data;
  const published = useBase(revised?.publishedAt ? from : undefined, revised);
  return useMemo(() => {
    // Only a retirement leaves a draft with a base and nothing live.
    if (!live) return { ...draft, base: null };
    return isAhead ? { ...draft, base: from === live.version ? live : (published ?? base) } : draft;
  }, [draft, live, isAhead, from, published, base]);
}
