/** The bounds that keep time linear and memory flat. docs/reference/limits.md states them to users. */
export const LIMITS = {
  lineBytes: 16 * 1024 * 1024,
  /** A line past the limit is read only this far, so that its block is known to have lost it. */
  refusedLineHead: 256,
  levels: 64,
  items: 10_000,
  unfinishedBlocks: 10_000,
  /** In one archive, with those inside it. */
  archiveEntries: 100_000,
  archiveLevels: 3,
  /** Of an archive that has to be held in memory, since it cannot be read where it lies. */
  heldArchiveBytes: 256 * 1024 * 1024,
  /** A copy of a record, or of an audited request, is known among this many of the latest. */
  rememberedRecords: 2_000_000,
  /** A pipe may never end, so its records are put in order in parts of this size. */
  pipedRecords: 500_000,
  /** The pieces of the requests that are running at one time. */
  runningPieces: 100_000,
  /** In one report, which keeps a few numbers of each. Past this, it summarises. */
  operations: 2_000_000,
  /** Past this, it summarises only where several like operations begin and end together. */
  crowdedOperations: 100_000,
} as const;
