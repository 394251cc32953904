import { messageOf } from '@weir/runtime';
import { parseRedisUrl } from './url';

/** If Redis refused a command on a channel by its ACL: which right is missing, and how to grant it. */
export function missingChannelRight(
  url: string,
  command: 'publish' | 'subscribe',
  channel: string,
  error: unknown,
): string | undefined {
  if (!messageOf(error).includes('NOPERM')) return undefined;
  const user = parseRedisUrl(url).username || 'default';
  return `The Redis user ${user} may not ${command} to the channel ${channel}. Grant it with: ACL SETUSER ${user} +${command} &${channel}`;
}
