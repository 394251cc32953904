export type * from './local-usage';
export * from './look-up';
export * from './refusals';
export * from './reports';
export * from './routes';
export * from './simulation';
export * from './usage';
