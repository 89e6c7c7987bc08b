import { getOrAdd } from '../common/collections.ts';
import type { RecordKind } from '../parse/record-kind.ts';
import { WIDE_LINE_MARKER } from '../sources/encoding.ts';
import { WRAPPER_MARKERS } from '../unwrap/unwrapper.ts';
import { compileSigns, type Signs } from '../unwrap/wrapper.ts';
import type { Search } from './line-scanner.ts';
import { MarkerSearch } from './marker-search.ts';

/** All that a parser looks for, to find some kinds of record. */
export interface CompiledKinds {
  search: Search;
  signs: Signs;
}

const compiled = new Map<RecordKind[], CompiledKinds>();

/** Compiling takes longer than reading a small file, so it is done once for each list of kinds. */
export function compileKinds(kinds: RecordKind[]): CompiledKinds {
  return getOrAdd(compiled, kinds, () => ({ search: searchFor(kinds), signs: compileSigns(kinds) }));
}

function searchFor(kinds: RecordKind[]): Search {
  const markers = [...kinds.flatMap((kind) => kind.markers), ...WRAPPER_MARKERS, WIDE_LINE_MARKER];
  const earlyMarkers = kinds.flatMap((kind) => kind.earlyMarkers ?? []);
  const early = new MarkerSearch([...markers, ...earlyMarkers]);
  const later = earlyMarkers.length > 0 ? new MarkerSearch(markers) : early;
  return { early, later };
}
