export { problem, problemHeaders, sendAnswer, type Answer, type HeaderList } from './answer';
export { Fields } from './fields';
export { HttpRequest } from './http-request';
