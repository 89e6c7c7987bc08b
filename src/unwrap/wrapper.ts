import type { Content } from '../model/line.ts';

export interface Wrapper {
  name: string;
  /** Set where it can only follow certain others. It is tried on `Line.wrappers`. */
  after?: RegExp;
  /** Undefined when `text` is not in this wrapper. One record can hold many others. */
  open(text: string): Content | Content[] | undefined;
}
