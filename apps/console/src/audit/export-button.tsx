import { Button } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { IconDownload } from '@tabler/icons-react';
import { auditRoutes, routeUrl, type AuditFilter } from '@weir/contracts';
import type { ReactNode } from 'react';
import { ApiError, call } from '../api/client';
import { useSend } from '../api/use-send';

/** The browser streams the file to disk, but can't say why a download failed. So one entry is read first. */
async function download(filter: AuditFilter): Promise<void> {
  await call(auditRoutes.listAudit, { query: { ...filter, limit: 1 } });
  const href = routeUrl(auditRoutes.exportAudit, { query: filter });
  Object.assign(document.createElement('a'), { href, download: '' }).click();
}

export function ExportButton({ filter }: { filter: AuditFilter }): ReactNode {
  const { mutate, isPending } = useSend({
    mutationFn: download,
    onError(error) {
      // After a 401 the sign-in form takes the page's place.
      if (error instanceof ApiError && error.status === 401) return;
      notifications.show({ color: 'red', title: 'Nothing was exported', message: error.message });
    },
  });
  return (
    <Button
      variant="default"
      leftSection={<IconDownload size={16} />}
      loading={isPending}
      onClick={() => mutate(filter)}
    >
      Export CSV
    </Button>
  );
}
