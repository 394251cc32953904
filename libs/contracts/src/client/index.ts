export * from './callers-csv';
export * from './list-all';
export * from './resolve-caller';
export * from './save-callers';
