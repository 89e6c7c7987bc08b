// The spool as a part of the saved state: what a start finds in it, and what a save relies on.

import type { Redaction } from '../../redact/redactor.ts';
import type { Checkpoint, LoadedState, State } from '../state.ts';
import { Courier, type CourierSettings } from './courier.ts';
import { importJournal, removeJournal } from './journal-format-1.ts';
import { Spool } from './spool.ts';

export interface OutboxSettings extends Omit<CourierSettings, 'spool'>, Redaction {
  spoolBytes: number;
}

/** Among the dropped fields, for --redact. No field's key begins so. */
const ALL_NAMES = '--redact';
const FULL = 'the spool is full, so further spans wait in the logs, for as long as those are kept';
const DISCARDED =
  'the spans that waited may have what is now dropped or redacted, so they are made again from the logs; any whose lines have rotated away are lost';

export class Outbox {
  readonly spool: Spool;
  /** Set when waiting spans were discarded: where reading must begin, to make them again. */
  readonly rewoundTo: Checkpoint | undefined;
  readonly #settings: OutboxSettings;
  readonly #courier: Courier;
  readonly #droppedFields: string[];
  /** The backend has every span from before this. */
  #delivered: Checkpoint;
  #hasSaved = false;

  constructor(settings: OutboxSettings, { paths, logs, spool: saved, isNew }: LoadedState) {
    const { stateDirectory, status, droppedFields = [], pseudonyms } = settings;
    const onLoss = (message: string): void => {
      status.counts.filesLost++;
      status.say(message);
    };
    this.#settings = settings;
    this.#droppedFields = [...droppedFields, ...(pseudonyms ? [ALL_NAMES] : [])];
    this.#delivered = saved.madeSince ?? { paths, logs };
    this.spool = new Spool({ ...settings, onLoss }, saved.front);
    this.#courier = new Courier({ ...settings, spool: this.spool });
    if (this.#droppedFields.some((key) => !saved.droppedFields.includes(key))) {
      this.spool.discard();
      this.rewoundTo = saved.madeSince;
      if (this.rewoundTo) onLoss(DISCARDED);
    }
    if (isNew) this.spool.forgetRecords();
    else importJournal(stateDirectory, this.spool, this.#droppedFields);
  }

  /** `checkpoint` tells how far the spans have been spooled. */
  async deliver(checkpoint: () => Checkpoint, signal: AbortSignal | undefined): Promise<void> {
    const { status } = this.#settings;
    if (this.spool.isEmpty) return;
    await this.#courier.deliver(signal);
    if (this.spool.isEmpty) this.#delivered = checkpoint();
    else if (this.spool.isFull && status.has('backend')) status.sayRarely('full', FULL);
  }

  /** Syncs what the checkpoint relies on, and then has it saved. */
  save(checkpoint: Checkpoint, saveWith: (spool: State['spool']) => void): void {
    const { spool } = this;
    spool.sync();
    if (spool.isEmpty) this.#delivered = checkpoint;
    const madeSince = spool.isEmpty ? undefined : this.#delivered;
    saveWith({ front: spool.front, droppedFields: this.#droppedFields, madeSince });
    if (!this.#hasSaved) removeJournal(this.#settings.stateDirectory);
    this.#hasSaved = true;
  }
}
