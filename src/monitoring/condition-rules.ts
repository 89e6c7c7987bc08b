// The alerts about the cluster. They rest on klogtrace_condition and on no counter, since a backlog raises those too.

import { LINKS } from '../diagnose/links.ts';
import { CONDITIONS, type ConditionId } from '../model/incident.ts';
import { hedgeOf } from '../report/format.ts';
import { describeAlert } from '../report/wording/alert.ts';
import { said } from '../report/wording/phrases.ts';
import { NODE, type Rule } from './rule.ts';
import { URGENCIES, type Urgency } from './urgency.ts';

export const SCRAPE_INTERVAL = '15s';

const IDS = Object.keys(URGENCIES) as ConditionId[];
/** Prometheus does not expand what a label holds. The wording puts NAME in a command, since this is no plain name. */
const SUBJECT = '{{ $labels.subject }}';
const SEE_REPORT = "For the chain and its log lines, run klogtrace report on that node's logs.";

export function conditionRules(): Rule[] {
  return IDS.flatMap((id) => URGENCIES[id].map((urgency) => ruleOf(id, urgency)));
}

function ruleOf(id: ConditionId, urgency: Urgency): Rule {
  return {
    alert: nameOf(id),
    expr: said([whileItHolds(id, urgency), unlessCausePages(id, urgency)]).join('\n'),
    for: urgency.for,
    keep_firing_for: urgency.keepFiringFor,
    labels: { severity: urgency.severity },
    annotations: {
      summary: `Seen on ${NODE} ${urgency.seen}: ${hedgeIfGuessed(id, urgency)}${templateOf(id, 'title')}.`,
      description: `${templateOf(id, 'next')} ${SEE_REPORT}`,
    },
  };
}

/** `KlogtraceEtcdNoQuorum` */
function nameOf(id: ConditionId): string {
  return `Klogtrace${id.replace(/(?:^|-)(?<initial>\w)/g, (_, initial: string) => initial.toUpperCase())}`;
}

/** The harm only ever takes away, and is no label of the alert: a change of it would start `for` again. */
function whileItHolds(id: ConditionId, { window, quietAt }: Urgency): string {
  const gauge = `klogtrace_condition{condition="${id}"}`;
  if (quietAt.length === 0) return `${within(window, gauge)} == 1`;
  const harmful = `${gauge} == 1\n  unless ignoring (basis, harm) klogtrace_condition_info{harm=~"${quietAt.join('|')}"}`;
  return window ? `max_over_time((\n  ${harmful}\n)[${window}:${SCRAPE_INTERVAL}])` : harmful;
}

/** Only a page that fires does this, so someone has always been told. Without a `cluster` label, all nodes match. */
function unlessCausePages(id: ConditionId, { window }: Urgency): string | undefined {
  const pages = (cause: ConditionId): boolean => URGENCIES[cause].some(({ severity }) => severity === 'critical');
  // Where either can cause the other, this one may be the root.
  const causes = IDS.filter((cause) => pages(cause) && canLeadTo(cause, id) && !canLeadTo(id, cause));
  if (causes.length === 0) return undefined;
  const alerts = `ALERTS{alertstate="firing", severity="critical", alertname=~"${causes.map(nameOf).join('|')}"}`;
  return `unless on (cluster) ${within(window, alerts)}`;
}

function canLeadTo(cause: ConditionId, effect: ConditionId): boolean {
  return LINKS.some(({ from, to }) => from.includes(cause) && to.includes(effect));
}

function within(window: string | undefined, selector: string): string {
  return window ? `max_over_time(${selector}[${window}])` : selector;
}

/** %q quotes a label as PromQL does, so a subject cannot change the query. */
function hedgeIfGuessed(id: ConditionId, { window }: Urgency): string {
  const hedge = hedgeOf({ id: CONDITIONS[id].cause, basis: 'inferred' });
  const guess = within(window, `klogtrace_condition_info{condition="${id}",basis="inferred",instance=%q,subject=%q}`);
  return hedge && `{{ if printf \`${guess}\` $labels.instance $labels.subject | query }}${hedge}{{ end }}`;
}

function templateOf(id: ConditionId, part: 'title' | 'next'): string {
  const named = describeAlert(id, SUBJECT)[part];
  const unnamed = describeAlert(id, undefined)[part];
  if (named === unnamed) return named;
  // Its wording counts on a subject.
  if (unnamed.includes('undefined')) return named.replaceAll(SUBJECT, '{{ or $labels.subject "(unnamed)" }}');
  return `{{ if $labels.subject }}${named}{{ else }}${unnamed}{{ end }}`;
}
