import type { Problem } from '../common/problem.ts';

/** What a reading left out, or could not use. */
export interface Omissions {
  /** Blocks left out by --since, --until or --min-duration. */
  filtered: number;
  unusedLines: number;
  isInputEmpty: boolean;
  /** Files in a compression that is not read. */
  packedFiles: number;
}

export class OmissionCounter {
  bytes = 0;
  #unusedLines = 0;
  #packedFiles = 0;

  addProblem({ kind, lines = 1, mayHoldLogs }: Problem): void {
    if (kind === 'unused-line') this.#unusedLines += lines;
    if (mayHoldLogs) this.#packedFiles++;
  }

  describe(filtered: number): Omissions {
    return { filtered, unusedLines: this.#unusedLines, isInputEmpty: this.bytes === 0, packedFiles: this.#packedFiles };
  }
}
