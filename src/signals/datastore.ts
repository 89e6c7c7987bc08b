// kine and dqlite stand in for etcd in k3s, k0s and MicroK8s. A query is never quoted: its arguments are objects.

import type { Signal } from './signal.ts';

const SLOW_SQL = {
  marker: 'Slow SQL',
  pattern: /^Slow SQL(?: \(started: [^)]*\) \(total time: (?<took>[^)\s]+)\))?: /,
  fields: { took: 'duration' },
  quote: /Slow SQL(?: \([^)]*\)){0,2}/,
};

export const DATASTORE_SIGNALS: Signal[] = [
  {
    ...SLOW_SQL,
    id: 'slow-compaction',
    where: { name: /^Compact/ },
    sample: ['Slow SQL: DELETE FROM kine', { duration: '1.5s', name: 'Compact' }],
  },
  {
    ...SLOW_SQL,
    id: 'slow-sql',
    sample: ['Slow SQL (started: 2024-07-10 03:29:24.5 +0000 UTC m=+9.1) (total time: 1.5s): SELECT 1'],
  },
  {
    // Other programs keep SQLite files too, and lock them.
    id: 'sql-failed',
    marker: 'database is locked',
    pattern: /(?:\(try: \d|rpc error|[Cc]ompact|\bkine\b|dqlite).*database is locked/,
    fault: 'sql',
    quote: /(?:\w+ \(try: \d+\): )?database is locked/,
    sample: ['exec (try: 500): database is locked'],
  },
  {
    id: 'sql-failed',
    marker: 'error in txn',
    pattern: /^error in txn(?!.*context canceled)/,
    fault: 'sql',
    quote: /error in txn/,
    sample: ['error in txn: sql: database is closed'],
  },
  {
    id: 'sql-failed',
    marker: 'error while range on',
    pattern: /^error while range on(?!.*(?:context canceled|compacted|future revision))/,
    fault: 'sql',
    quote: /error while range on/,
    sample: ['error while range on /registry/pods/ /registry/pods0: driver: bad connection'],
  },
  {
    id: 'sql-failed',
    marker: 'Failed to ping database',
    pattern: /^[Ff]ailed to ping database connection/,
    fault: 'sql',
    sample: ['Failed to ping database connection: dial tcp 192.0.2.5:5432: connect: connection refused'],
  },
  {
    id: 'sql-failed',
    marker: 'ailed to list latest changes',
    pattern: /^[Ff]ailed to list latest changes(?!.*context canceled)/,
    fault: 'sql',
    sample: ['Failed to list latest changes: sql: database is closed'],
  },
];
