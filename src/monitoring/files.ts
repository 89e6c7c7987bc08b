// The generated files of examples/kubernetes/components/monitoring.

import { stringify } from 'yaml';
import { conditionRules, SCRAPE_INTERVAL } from './condition-rules.ts';
import { dashboard } from './dashboard.ts';
import { HEALTH_RULES } from './health-rules.ts';

const HEADER = `# Written by \`npm run monitoring\`, from src/monitoring and the report's wording.
# Without the operator, what is under \`spec\` is a rule file for Prometheus 2.42 or later.
`;

/** Their text, by name. */
export function monitoringFiles(): Record<string, string> {
  const rules = {
    apiVersion: 'monitoring.coreos.com/v1',
    kind: 'PrometheusRule',
    // The base's namespace does not reach what an overlay adds.
    metadata: { name: 'klogtrace', namespace: 'kube-system', labels: { 'app.kubernetes.io/name': 'klogtrace' } },
    spec: {
      groups: [
        { name: 'klogtrace-cluster', interval: SCRAPE_INTERVAL, rules: conditionRules() },
        { name: 'klogtrace-health', rules: HEALTH_RULES },
      ],
    },
  };
  return {
    'rules.yaml': HEADER + stringify(rules, { lineWidth: 0, aliasDuplicateObjects: false }),
    'dashboard.json': `${JSON.stringify(dashboard(), undefined, 2)}\n`,
  };
}
