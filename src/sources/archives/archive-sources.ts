// An archive as the directory that it holds.

import { posix, resolve } from 'node:path';
import { deadLink, type OnProblem } from '../../common/problem.ts';
import { compareText } from '../../common/text.ts';
import { type ListedFile, logsOf, type Source } from '../sources.ts';
import type { Member } from './archive.ts';
import type { OpenedArchive } from './open-archive.ts';

/** As on Linux. */
const MOST_LINKS = 40;

export function sourcesInArchive(archive: OpenedArchive, onProblem: OnProblem): Source[] {
  const { file: outer, members, damage, nesting, canReopen } = archive;
  if (damage) onProblem({ kind: 'unreadable', file: outer.name, message: damage });
  const tree = new Tree(members);
  const realRoot = resolve(outer.name);
  const listed = inDirectoryOrder(members).flatMap((member): (ListedFile & { content: Member })[] => {
    const name = outer.name + rooted(member.path);
    const real = tree.follow(member, 'symbolic-link');
    const content = real && tree.follow(real, 'hard-link');
    if (!real || content?.kind !== 'file') {
      if (!tree.leadsToDirectory(member)) onProblem(deadLink(name));
      return [];
    }
    const file = { name, isNamed: false, canReopen, nesting, open: content.open };
    return [{ file, realPath: realRoot + rooted(real.path), content }];
  });
  const sources = logsOf(listed);
  if (!archive.needsOwnOrder) return sources;

  const places = new Map(members.map((member, index) => [member, index]));
  const placeOfFile = new Map(listed.map(({ file, content }) => [file, places.get(content)]));
  const placeOf = ({ files: [oldest] }: Source): number => (oldest && placeOfFile.get(oldest)) ?? 0;
  return sources.sort((a, b) => placeOf(a) - placeOf(b));
}

/** `/a/b`, whether the archive says `./a/b`, `a//b` or `../a/b`. */
function rooted(path: string): string {
  return posix.resolve('/', path);
}

function inDirectoryOrder(members: Member[]): Member[] {
  const keyed = members.map((member) => ({ member, key: rooted(member.path).replaceAll('/', '\0') }));
  return keyed.sort((a, b) => compareText(a.key, b.key)).map(({ member }) => member);
}

/** Follows links, and never out of the archive. */
class Tree {
  readonly #byPath: Map<string, Member>;
  readonly #directories = new Set(['/']);

  constructor(members: Member[]) {
    this.#byPath = new Map(members.map((member) => [rooted(member.path), member]));
    for (const path of this.#byPath.keys()) {
      for (let above = posix.dirname(path); !this.#directories.has(above); above = posix.dirname(above))
        this.#directories.add(above);
    }
  }

  /** Where the links of one kind end. Undefined when that is at no member. */
  follow(start: Member, kind: 'symbolic-link' | 'hard-link'): Member | undefined {
    let member: Member | undefined = start;
    for (let links = 0; member?.kind === kind; links++) {
      member = links < MOST_LINKS ? this.#byPath.get(targetOf(member)) : undefined;
    }
    return member;
  }

  /** Its files are read under their own names. */
  leadsToDirectory(link: Member): boolean {
    return this.#directories.has(targetOf(link));
  }
}

function targetOf(member: Member): string {
  if (member.kind === 'file') return rooted(member.path);
  const from = member.kind === 'hard-link' ? '/' : posix.dirname(rooted(member.path));
  return posix.resolve(from, member.target);
}
