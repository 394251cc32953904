import batch from './lua/batch.lua';
import bucket from './lua/bucket.lua';
import log from './lua/log.lua';
import prelude from './lua/prelude.lua';
import traffic from './lua/traffic.lua';
import window from './lua/window.lua';

// The first line makes a full or read-only Redis refuse the script before it starts, and not midway.
export const script = ['#!lua', prelude, bucket, window, log, batch].join('\n');

export const trafficScript = traffic;
