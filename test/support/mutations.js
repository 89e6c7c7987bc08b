// Damage to a text, whose characters are bytes.
import fc from 'fast-check';

const TOKENS = [
  '\n',
  '\r',
  ' ',
  '"',
  '\\',
  ']',
  '[',
  '{',
  '}',
  ',',
  ':',
  '-',
  '0',
  '99',
  '9'.repeat(25),
  '\0',
  '\x1b[',
  '\xff',
  '...',
  'ms (',
  'END',
  'Trace[77]: ',
  'Trace "',
  ' stderr P ',
  ',__proto__:x',
  ',err:',
  '00:00:00.000',
  '99-Jan-0000',
  '1e999',
];
const NUMBERS = ['', '0', '-1', '00', '60', '0000', '9999', '4294967296', '9'.repeat(400)];
const VALUES = ['null', 'true', '0', '-1', '1e999', '[]', '{}', '{"toString":0}', '"constructor"', '"__proto__"'];

const MUTATIONS = {
  insert: (text, at, _to, token) => text.slice(0, at) + token + text.slice(at),
  overwrite: (text, at, _to, token) => text.slice(0, at) + token + text.slice(at + token.length),
  remove: (text, at, to) => text.slice(0, at) + text.slice(at + (to % 300)),
  copy: (text, at, to) => text.slice(0, at) + text.slice(to, to + 400) + text.slice(at),
  cutHead: (text, at) => text.slice(at),
  cutTail: (text, at) => text.slice(0, at),
  digit: (text, at, to) => text.slice(0, at) + text.slice(at).replace(/\d/, String(to % 10)),
  number: (text, at, to) => text.slice(0, at) + text.slice(at).replace(/\d+/, NUMBERS[to % NUMBERS.length]),
  emptyString: (text, at) => text.slice(0, at) + text.slice(at).replace(/(?<=[:=]")[^"\n]*/, ''),
  otherType: (text, at, to) =>
    text.slice(0, at) + text.slice(at).replace(/(?<=":)(?:"[^"\n]*"|\d+)/, VALUES[to % VALUES.length]),
  reverse: (text) => text.split('\n').reverse().join('\n'),
  collapse: (text) => text.replace(/\s+/g, ' '),
  wrap: (text, _at, to) => text.replace(new RegExp(`.{${20 + (to % 150)}}`, 'g'), '$&\n'),
};

/** A smaller place is no simpler, so a failure shrinks only by leaving mutations out. */
export const mutation = fc.noShrink(
  fc.tuple(fc.constantFrom(...Object.keys(MUTATIONS)), fc.nat(), fc.nat(), fc.constantFrom(...TOKENS)),
);

export function mutated(text, mutations) {
  return mutations.reduce(
    (sofar, [name, at, to, token]) => MUTATIONS[name](sofar, at % (sofar.length + 1), to % (sofar.length + 1), token),
    text,
  );
}

/** A whole first line keeps the check for binary files out of it, which sees as much as the first chunk has. */
export const bytesOf = (text) => Buffer.from(`${'log '.repeat(1024)}\n${text}`, 'latin1');
