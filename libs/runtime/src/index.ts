export { BackgroundTask } from './background-task';
export { messageOf, UserError } from './errors';
export { loadFileLocks, type FileLock, type LockFile } from './file-lock';
export { listen, localUrl } from './listen';
export { createLogger, type Logger } from './logger';
export {
  commonSettings,
  hostSetting,
  portSetting,
  readSettings,
  wholeNumberSetting,
  type Environment,
} from './settings';
export * from './quota-files';
