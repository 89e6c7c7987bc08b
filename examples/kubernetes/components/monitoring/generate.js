// npm run monitoring: writes the rules and the dashboard beside this file.
import { writeFileSync } from 'node:fs';
import { monitoringFiles } from '../../../../dist/monitoring/files.js';

for (const [name, text] of Object.entries(monitoringFiles())) writeFileSync(new URL(name, import.meta.url), text);
