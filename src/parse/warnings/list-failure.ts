// client-go says why a list failed outside its block, and without any block when it failed at once.
//   reflector.go:138] pkg/cache/reflector.go:229: Failed to watch *v1.Pod: failed to list *v1.Pod: Get "https://...": ...
//   reflector.go:200] "Failed to watch" err="failed to list *v1.Pod: Get \"https://...\": ..." type="*v1.Pod"

import { scalarText } from '../../common/json.ts';
import { unescapeQuoted } from '../../common/text.ts';
import type { RecordKind } from '../record-kind.ts';

const FAILURE = /[Ff]ailed to list \*?[^\s:]{1,200}(?:, Resource=[^\s:]{1,63})?: (?<error>.{1,8000})/;
const NEXT_KEY = /" (?:logger|reflector|type)=".*|"$/;
/** Several lists fail at once, and a line may be taken for its neighbour's. Without the path it is true of both. */
const PATH = /(?<=:\/\/[^\s/"]{1,260})\/[^\s"]*?(?="|: )/;

export const listFailures: RecordKind = {
  markers: ['ailed to list'],
  read({ text }, { content }) {
    const { err, error: said = err } = content?.record ?? {};
    const { error } = (FAILURE.exec(text) ?? FAILURE.exec(scalarText(said)))?.groups ?? {};
    if (!error) return undefined;
    const plain = text.includes(' err="') ? unescapeQuoted(error.replace(NEXT_KEY, '')) : error;
    return { kind: 'list-failure', error: plain.replace(PATH, '').trim() };
  },
};
