// Between two sightings of a log's offset, or past the last, its clock may have been put forward or back.

import { memoise } from '../common/collections.ts';
import type { Sighting } from './zone.ts';
import { parseZone } from './zone.ts';

/** One for each offset and pair of dates on which many clocks change. */
const CHANGING_ZONES = [
  'America/Anchorage',
  'America/Los_Angeles',
  'America/Denver',
  'America/Chicago',
  'America/New_York',
  'America/Halifax',
  'America/St_Johns',
  'America/Santiago',
  'Europe/London',
  'Europe/Berlin',
  'Europe/Athens',
  'Australia/Adelaide',
  'Australia/Sydney',
  'Pacific/Auckland',
];
const zoneNamed = memoise(parseZone);

/** The offsets that a clock which was seen so, just before or after, can have had at this reading. */
export function possibleOffsets(clockMs: number, neighbours: Sighting[]): number[] {
  const seen = [...new Set(neighbours.map(({ offsetMs }) => offsetMs))];
  // A server that is on UTC is seldom in London.
  if (seen.length === 1 && seen[0] === 0) return seen;
  const zones = CHANGING_ZONES.map(zoneNamed).filter((zone) =>
    neighbours.every((sighting) => zone(sighting.clockMs).includes(sighting.offsetMs)),
  );
  const byZones = zones.flatMap((zone) => zone(clockMs));
  // A clock that was not seen to change may be of a zone that never does.
  return [...new Set(seen.length === 1 || zones.length === 0 ? [...seen, ...byZones] : byZones)];
}
