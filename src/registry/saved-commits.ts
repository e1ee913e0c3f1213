/** Each version's newest saved row. */
export const NEWEST_SAVED = `
  FROM _raw.saved_commits
  QUALIFY row_number() OVER (PARTITION BY table_id, version ORDER BY imported_at DESC, listed_at, commit_info, origin) = 1`;
