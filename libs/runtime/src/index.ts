export { BackgroundTask } from './background-task';
export { messageOf, UserError } from './errors';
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
