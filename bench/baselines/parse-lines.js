// The usual way to read an audit log.
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';

let events = 0;
for await (const line of createInterface({ input: createReadStream(process.argv[2]), crlfDelay: Infinity })) {
  if (JSON.parse(line).kind === 'Event') events++;
}
console.log(events);
