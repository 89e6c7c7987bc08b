// A dump is many logs in one file, each under a banner that names its writer.

import { originOfPath, programOfPod } from '../kubernetes/pod-paths.ts';
import type { Content, Line } from '../model/line.ts';

export const SECTION = 'section';
export const BANNER_MARKERS = ['<==', '===='];

// kubectl cluster-info dump: ==== START logs for container coredns of pod kube-system/coredns-a ====
const DUMP_BANNER =
  /==== (?<edge>START|END) logs for (?:container (?<container>[\w.-]{1,253}) of pod )?(?<namespace>[\w.-]{1,253})\/(?<pod>[\w.-]{1,253}) ====$/;
// minikube logs, and tail of several files: ==> coredns [0a1b2c] <==
const ARROW_BANNER = /^==> (?<title>.{1,1024}?)(?: \["?(?<id>[\da-f]{0,12})[^\]]{0,1024}\])? <==$/;
const PROGRAM = /^[a-z][\w-]{0,127}$/;

type Naming = Omit<Content, 'text'>;

/** The lines below a banner. They have the wrappers that it had, such as a CI job's time, and inside those their own. */
export interface Section extends Pick<Line, 'wrappers' | 'stream'> {
  naming: Naming;
}

/** Undefined when the line is no banner. `none` ends a section, and begins no other. */
export function readBanner(line: Line): Section | 'none' | undefined {
  const text = line.text.trimEnd();
  if (!text.endsWith('==')) return undefined;
  const naming = readDumpBanner(text.slice(-1024)) ?? readArrowBanner(text);
  if (!naming || naming === 'none') return naming;
  let around = line;
  // minikube can put a bullet before its banners alone.
  while (around.outer && /(?:^|\/)(?:margin|section)\/$/.test(around.wrappers)) around = around.outer;
  return { naming, wrappers: around.wrappers, stream: around.stream };
}

function readDumpBanner(text: string): Naming | 'none' | undefined {
  const { edge, container, namespace, pod } = DUMP_BANNER.exec(text)?.groups ?? {};
  if (edge !== 'START') return edge ? 'none' : undefined;
  return { origin: { namespace, pod, container, service: container ?? programOfPod(pod ?? '') } };
}

function readArrowBanner(text: string): Naming | 'none' | undefined {
  const { title, id } = ARROW_BANNER.exec(text)?.groups ?? {};
  if (title === undefined) return undefined;
  if (id !== undefined) return { origin: { container: title, service: title }, writer: `${title}[${id}]` };
  if (PROGRAM.test(title)) return { origin: { service: title } };
  return title.includes(' ') ? 'none' : { origin: originOfPath(title), writer: title };
}
