import { Counts, getOrAdd, keyWithinBound, largestFirst } from '../common/collections.ts';
import { shortenMiddle } from '../common/text.ts';
import type { Failure } from '../model/findings.ts';
import { handlerOf, type Request } from '../model/request.ts';
import { actionOf, referTo } from './describe.ts';

const LONGEST_ERROR = 500;
const MOST_NAMED = 5;

/** The slow operations that failed, by their errors. */
export class Failures {
  readonly #byPattern = new Map<string, { failure: Failure; actions: Counts }>();

  /** They are told apart by `realError`, which is never shown, so that no redaction changes a count. */
  add(request: Request, error: string, realError: string): Failure {
    const text = shortenMiddle(error, LONGEST_ERROR) || '(error text dropped)';
    // A webhook's name is what tells its errors from another's.
    const pattern = (error ? shortenMiddle(realError, LONGEST_ERROR) : text)
      .replace(/(?<!webhook )"[^" ]*"/g, '""')
      .replace(/\b\d+/g, '0');
    const key = keyWithinBound(this.#byPattern, pattern, '');
    const { failure, actions } = getOrAdd(this.#byPattern, key, () => ({
      failure: { error: key === '' ? 'other errors' : text, count: 0, what: [], example: referTo(request) },
      actions: new Counts(),
    }));
    failure.count++;
    actions.add(actionOf(handlerOf(request)));
    return failure;
  }

  describe(): Failure[] {
    const failures = [...this.#byPattern.values()].map(({ failure, actions }) =>
      Object.assign(failure, { what: actions.list().slice(0, MOST_NAMED) }),
    );
    return largestFirst(failures, ({ count }) => count);
  }
}
