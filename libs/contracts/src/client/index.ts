export * from './await-delivery';
export * from './callers-csv';
export * from './list-all';
export * from './record-checks';
export * from './resolve-caller';
export * from './save-callers';
