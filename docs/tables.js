// The manual's tables that come from the source. A page holds one between <!-- generated: NAME --> and <!-- end -->.
import { COMMANDS } from '../src/cli/commands.ts';
import { LINKS } from '../src/diagnose/links.ts';
import { ClusterMetrics } from '../src/follow/judging/cluster-metrics.ts';
import { METRICS } from '../src/follow/status.ts';
import { CONDITIONS, MEANINGS } from '../src/model/incident.ts';
import { URGENCIES } from '../src/monitoring/urgency.ts';

const CONDITION_IDS = Object.keys(MEANINGS);
const code = (text) => `\`${text}\``;
const codes = (texts) => texts.map(code).join(', ');

// --no-join, OTEL_SERVICE_NAME, KUBECONFIG, http://localhost:4318, /metrics, ~/.kube/config, Trace[...], *
const CODE_IN_HELP = /--[a-z-]+|\b[A-Z]+_[A-Z_]+|KUBECONFIG|http:\/\/[\w:]+|(?<= )~?\/[\w./]*\w|Trace\[\.\.\.\]|\*/g;

/** Each has its header as the first row. */
export const TABLES = {
  commands: () => [
    ['Command', 'What it does'],
    ...COMMANDS.map(({ name, usage, summary }) => [code(`${name} ${usage.replace(/ \[-.*/, '')}`), summary]),
  ],
  flags: () => [['Flag', 'Commands', 'Meaning'], ...flagRows()],
  conditions: () => [['Condition', 'Meaning', 'Cause', 'Subject'], ...CONDITION_IDS.map(conditionRow)],
  effects: () => [['Condition', 'Can lead to'], ...effectRows()],
  alerts: () => [['Severity', 'For', 'Window', 'Conditions'], ...alertRows()],
  'cluster metrics': () => [
    ['Metric', 'Labels', 'Meaning'],
    ...new ClusterMetrics().registry
      .getMetricsAsArray()
      .map(({ name, labelNames, help }) => [code(name), codes(labelNames), help]),
  ],
  'own metrics': () => [['Metric', 'Meaning'], ...Object.values(METRICS).map(([name, help]) => [code(name), help])],
};

export function withFreshTables(page) {
  return page.replace(
    /<!-- generated: ([\w ]+) -->.*?<!-- end -->/gs,
    (_old, name) => `<!-- generated: ${name} -->\n\n${markdownOf(TABLES[name]())}\n\n<!-- end -->`,
  );
}

/** The columns are aligned as Biome would align them, so that it leaves them alone. */
function markdownOf([header, ...rows]) {
  const widths = header.map((_, column) => Math.max(3, ...[header, ...rows].map((cells) => cells[column].length)));
  return [header, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}

/** Takes pairs of some cells and a value. Gives each distinct list of cells once, with all of its values. */
function grouped(pairs) {
  const groups = new Map();
  for (const [cells, value] of pairs) {
    const key = JSON.stringify(cells);
    groups.set(key, [cells, [...(groups.get(key)?.[1] ?? []), value]]);
  }
  return [...groups.values()];
}

/** In alphabetical order. A flag whose help differs between commands has a row for each help. */
function flagRows() {
  const uses = COMMANDS.flatMap((command) =>
    Object.values(command.flags)
      .flatMap(Object.entries)
      .map(([name, flag]) => [[name, syntaxOf(name, flag), meaningOf(flag)], command.name]),
  );
  return grouped(uses)
    .sort(([[a]], [[b]]) => a.localeCompare(b, 'en'))
    .map(([[, syntax, meaning], commands]) => [syntax, commandsCell(commands), meaning]);
}

function syntaxOf(name, { alias, valueName, default: isOn }) {
  const forms = [`--${name}`, alias && `-${alias}`, isOn === true && `--no-${name}`].filter(Boolean);
  return codes(forms.map((form) => (valueName ? `${form} ${valueName}` : form)));
}

function meaningOf({ describe, choices }) {
  return describe.replace(CODE_IN_HELP, code) + (choices ? `. One of ${codes(choices)}` : '');
}

function commandsCell(commands) {
  const others = COMMANDS.map(({ name }) => name).filter((name) => !commands.includes(name));
  if (others.length === 0) return 'All';
  return others.length <= 2 ? `All but ${codes(others)}` : codes(commands);
}

function conditionRow(id) {
  const { means, subject = '' } = MEANINGS[id];
  const { cause, culprit } = CONDITIONS[id];
  return [code(id), means, code(cause), culprit === 'subject' ? `**${subject}**` : subject];
}

function effectRows() {
  const effectsOf = (cause) =>
    CONDITION_IDS.filter((id) => id !== cause && LINKS.some(({ from, to }) => from.includes(cause) && to.includes(id)));
  return grouped(CONDITION_IDS.map((id) => [effectsOf(id), id]))
    .filter(([effects]) => effects.length > 0)
    .map(([effects, causes]) => [codes(causes), codes(effects)]);
}

function alertRows() {
  const alerts = Object.entries(URGENCIES).flatMap(([id, urgencies]) =>
    urgencies.map(({ severity, for: wait = '-', window = '-', quietAt }) => [
      [severity, wait, window],
      code(id) + (quietAt.length === 0 ? '†' : ''),
    ]),
  );
  return grouped(alerts)
    .sort(([[a]], [[b]]) => a.localeCompare(b, 'en'))
    .map(([cells, conditions]) => [...cells, conditions.join(', ')]);
}
