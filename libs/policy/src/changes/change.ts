export interface Change {
  kind: 'added' | 'removed' | 'changed';
  /** Absent for a setting of the service. */
  rule?: string;
  /** Absent where a whole rule comes or goes. */
  field?: string;
  /** A sentence that stands alone: "create-order: 60 → 30 a minute for each user". */
  text: string;
}

export interface DiffWarning {
  rule?: string;
  text: string;
}

export interface DocumentDiff {
  changes: Change[];
  warnings: DiffWarning[];
}
