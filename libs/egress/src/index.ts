export { ConnectTimeout, createConnector, EgressRefused, type Connector } from './connector';
export { createEgress, type Egress } from './egress';
export { allowListSetting } from './guard';
export { LookUpProcess } from './look-up-process';
export { OverflowingResolver } from './overflowing-resolver';
