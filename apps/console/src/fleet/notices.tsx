import { Alert, Stack, Text } from '@mantine/core';
import { IconAlertTriangle } from '@tabler/icons-react';
import type { FleetNode, NodeNotice } from '@weir/contracts';
import type { ReactNode } from 'react';
import { Mono } from '../ui/cells';
import { counted } from '../ui/wording';

/** This kind is about a node's config, and counts nodes. Every other counts requests. */
const VERSION_NOT_LIVE = 'version-not-live';

/** What nodes report about one service, or all. Each message says how to fix its cause. */
export function Notices({ nodes, service }: { nodes: FleetNode[]; service?: string }): ReactNode {
  const totals = new Map<string, NodeNotice>();
  for (const notice of nodes.flatMap(({ notices }) => notices)) {
    if (service && notice.service !== service) continue;
    const key = `${notice.service} ${notice.message}`;
    totals.set(key, { ...notice, count: notice.count + (totals.get(key)?.count ?? 0) });
  }
  const all = [...totals.values()];
  return (
    <>
      <NoticeList
        color="red"
        title="Some nodes don’t run the live version"
        notices={all.filter(({ kind }) => kind === VERSION_NOT_LIVE)}
        labelOf={(notice) => `${service ? 'On' : `${notice.service} on`} ${counted(notice.count, 'node')}`}
      />
      <NoticeList
        color="yellow"
        title="Some requests may not count as you meant"
        notices={all.filter(({ kind }) => kind !== VERSION_NOT_LIVE)}
        labelOf={(notice) => counted(notice.count, 'request') + (service ? '' : ` to ${notice.service}`)}
      />
    </>
  );
}

interface NoticeListProps {
  color: string;
  title: string;
  notices: NodeNotice[];
  labelOf: (notice: NodeNotice) => string;
}

function NoticeList({ notices, labelOf, ...alert }: NoticeListProps): ReactNode {
  if (notices.length === 0) return null;
  return (
    <Alert role="note" icon={<IconAlertTriangle />} {...alert}>
      <Stack gap={6}>
        {notices.map((notice) => (
          <Text key={`${notice.service} ${notice.message}`}>
            <Text span inherit fw={600}>
              {labelOf(notice)}:
            </Text>{' '}
            {notice.message
              .split('`')
              .map((part, index) => (index % 2 ? <Mono key={index}>{part}</Mono> : part))}
          </Text>
        ))}
      </Stack>
    </Alert>
  );
}
