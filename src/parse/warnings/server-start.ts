// What the API server says as it starts, which decides whether it logs blocks at all.
//   I0710 03:29:25.421000       1 server.go:150] Version: v1.34.3
//   I0710 03:29:25.421000       1 flags.go:64] FLAG: --v="2"
// A log that has lost its start may still show --v=2, by a line that priority and fairness logs only from there.

import type { RecordKind } from '../record-kind.ts';

const VERSION = /^Version: (?<version>v1\.\d{1,3}\.[\w.+-]{1,40})\s*$/;
const LOGS_BLOCKS = /^FLAG: --(?:v="(?:[2-9]|\d\d)"|vmodule="(?:.*,)?trace=[2-9])|^"?Update CurrentCL\b/;

export const serverStarts: RecordKind = {
  markers: ['Version: v1', 'FLAG: --v'],
  // A busy server logs it every few seconds, and the first says all.
  earlyMarkers: ['CurrentCL'],
  read({ text }) {
    if (LOGS_BLOCKS.test(text)) return { kind: 'blocks-on' };
    const version = VERSION.exec(text)?.groups?.version;
    return version ? { kind: 'version', version } : undefined;
  },
};
