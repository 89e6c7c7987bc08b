// kine and dqlite stand in for etcd in k3s, k0s and MicroK8s. The query is never kept: its arguments are objects.
//   level=info msg="Slow SQL (started: 2024-05-14 09:30:08.5 +0000 UTC m=+900.1) (total time: 31.5s): SELECT ..."
//   level=info msg="Slow SQL: SELECT ..." duration=1.6s started="2026-05-18T12:10:16.8Z"
//   level=error msg="error in txn: exec (try: 500): database is locked"

import { millisOf } from '../../common/time.ts';
import type { RecordKind } from '../kinds.ts';

const SLOW = 'Slow SQL';
const LOCKED = 'database is locked';
const TOOK = /\(total time: (?<total>[^)\s]{2,30})\)|\bduration="?(?<duration>[^"\s]{2,30})/;
/** Other programs keep SQLite files too, and lock them. */
const OF_DATASTORE = /\(try: \d|rpc error|[Cc]ompact|\bkine\b|dqlite/;

export const sqlWarnings: RecordKind = {
  markers: [SLOW, LOCKED],
  read({ text }, { content }) {
    if (text.includes(LOCKED) && OF_DATASTORE.test(text)) return { kind: 'sql-warning', name: LOCKED };
    if (!text.includes(`${SLOW} (started`) && !text.includes(`${SLOW}: `)) return undefined;
    const { total, duration } = TOOK.exec(text)?.groups ?? {};
    const tookMs = millisOf(total ?? duration ?? content?.record?.duration);
    return tookMs === undefined ? undefined : { kind: 'sql-warning', name: SLOW, tookMs };
  },
};
