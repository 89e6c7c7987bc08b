// etcd's record of a transaction has no key. From 3.5 this line has, for a request of 300 ms or more:
// {"msg":"request stats","start time":"...","time spent":"604ms","response type":"/etcdserverpb.KV/Txn",
//  "request content":"compare:<target:MOD key:\"/registry/pods/shop/web\" ..."}

import { isObject, parseJson } from '../../common/json.ts';
import { epochMsOf, millisOf } from '../../common/time.ts';
import type { RecordKind } from '../record-kind.ts';

const MESSAGE = 'request stats';
const TRANSACTION = 'KV/Txn';
const KEY = /\bkey: ?"(?<key>[^"]{1,1024})"/;

export const etcdWrites: RecordKind = {
  markers: [TRANSACTION],
  read({ text }, { content }) {
    if (!text.startsWith(MESSAGE)) return undefined;
    // The console form has its fields as JSON after the message.
    const record = text === MESSAGE ? content?.record : parseJson(text.slice(MESSAGE.length));
    const field = (name: string): string => (isObject(record) && typeof record[name] === 'string' ? record[name] : '');
    const key = KEY.exec(field('request content'))?.groups?.key;
    const first = epochMsOf(field('start time'));
    const spentMs = millisOf(field('time spent'));
    if (!field('response type').endsWith(TRANSACTION) || !key || !first || !spentMs) return undefined;
    return { kind: 'etcd-write', key, period: { first, last: first + spentMs } };
  },
};
