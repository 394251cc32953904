export interface ServiceKey {
  tenant: string;
  service: string;
}

export interface VersionKey extends ServiceKey {
  version: number;
}
