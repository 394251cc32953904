/** Where a worker's config comes from: the control plane, or files. */
export interface ConfigSource {
  /** It has a config, even an empty one. */
  ready(): boolean;
  /** There is a newer config that the worker can't fetch or use. */
  behind(): boolean;
  /** How often fetching, reading or saving a config has failed. */
  failures(): number;
  close(): Promise<void>;
}
