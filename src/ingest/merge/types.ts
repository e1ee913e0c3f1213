export interface MergeOptions {
  /** Seconds to wait for a crawl or merge of this registry to end. The default is 0. */
  readonly wait?: number;
  /** Fail where there is no registry to merge into yet. */
  readonly requireExisting?: boolean;
  /** Something that the person running the merge should know, such as a decision that lost to another. */
  readonly onNotice?: (message: string) => void;
}

export interface MergeSummary {
  registries: number;
  /** In the merged registry, dropped ones included. */
  tables: number;
  new_tables: number;
  new_commits: number;
  new_edges: number;
  seconds: number;
}
