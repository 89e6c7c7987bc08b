import { formatMs, MINUTE_MS } from '../common/time.ts';
import { labelOf } from '../diagnose/describe.ts';
import { durationMsOf } from '../model/trace.ts';
import { idsOf } from '../spans/ids.ts';
import { linkBase } from './jaeger.ts';
import type { Overview } from './overview.ts';

const SEARCH_MARGIN_MS = MINUTE_MS;
/** Jaeger's search page fetches every result whole. */
const MOST_RESULTS = 1500;
const MOST_SERVICES = 5;

/** A search for each of the busiest services, and then the slowest trace. */
export function linksTo(ui: URL, overview: Overview): { title: string; url: string }[] {
  const { services, slowest } = overview;
  if (!slowest) return [];
  const searches = services.slice(0, MOST_SERVICES).map(([service, blocks]) => ({
    title: `Traces of ${service}`,
    url: searchUrl(ui, service, overview, Math.min(blocks, MOST_RESULTS)),
  }));
  const title = `Slowest (${formatMs(durationMsOf(slowest.root))}, ${labelOf(slowest)})`;
  return [...searches, { title, url: `${linkBase(ui)}/trace/${idsOf(slowest).traceId}` }];
}

/** Jaeger's own default, the last hour, shows nothing of an older log. */
function searchUrl(ui: URL, service: string, { startMs, endMs }: Overview, limit: number): string {
  const micros = (ms: number): string => `${Math.round(ms)}000`;
  const range = { start: micros(startMs - SEARCH_MARGIN_MS), end: micros(endMs + SEARCH_MARGIN_MS) };
  const query = new URLSearchParams({ service, ...range, lookback: 'custom', limit: String(limit) });
  return `${linkBase(ui)}/search?${query}`;
}
