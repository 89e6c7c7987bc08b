// A diagnosis is reached with every name in place. This takes out what may not be shown, before any of it is worded.

import type { Citation } from '../diagnose/citations.ts';
import type { Diagnosis } from '../diagnose/diagnose.ts';
import type { ConditionFacts, IncidentFacts } from '../diagnose/facts.ts';
import type { Outlook } from '../diagnose/outlook.ts';
import { OF_CLIENT } from '../diagnose/stalls.ts';
import type { SilentServer } from '../evidence/server-starts.ts';
import type { Facts, Stall } from '../model/findings.ts';
import { CONDITIONS, type ConditionId, type RootCauseId } from '../model/incident.ts';
import type { Aliases } from './aliases.ts';
import type { Pseudonyms } from './pseudonyms/pseudonyms.ts';
import { type Sort, sortOfObjectsIn } from './pseudonyms/sorts.ts';
import type { Redactor } from './redactor.ts';
import { redactSnapshot } from './snapshot.ts';

/** What a condition's subject is, by its cause. */
const SUBJECTS: Record<RootCauseId, Sort> = {
  etcd: 'log',
  datastore: 'log',
  apiserver: 'log',
  'admission-webhook': 'webhook',
  'conversion-webhook': 'resource',
  backend: 'resource',
  apiservice: 'apiService',
  certificate: 'address',
  unreachable: 'address',
  queueing: 'sender',
  authorization: 'sender',
  'before-handler': 'sender',
  client: 'sender',
  operation: 'operation',
  authentication: 'service',
  unknown: 'service',
  mixed: 'service',
  none: 'log',
};
const OTHER_SUBJECTS: Partial<Record<ConditionId, Sort>> = {
  'watch-cache-failing': 'resource',
  'client-throttling': 'service',
};
/** What its `names` are, where those are not like its subject. */
const OTHER_NAMES: Partial<Record<ConditionId, Sort>> = { 'lease-lost': 'object', 'slow-unexplained': 'operation' };

/** Changes it in place. Its errors and references are made from redacted requests already. */
export function redactDiagnosis(diagnosis: Diagnosis, aliases: Aliases): void {
  const { facts, incidents, snapshot, outlook } = diagnosis;
  const { redactor } = aliases;
  diagnosis.snapshot = snapshot && redactSnapshot(snapshot, redactor);
  diagnosis.outlook = redactOutlook(outlook, redactor);
  const culprits = new Map<string | undefined, string | undefined>();
  for (const incident of incidents) {
    const { culprit } = incident.cause;
    redactIncident(incident, aliases);
    culprits.set(culprit, incident.cause.culprit);
  }
  // A stall has the cause of one of the incidents.
  for (const stall of [...facts.stalls, ...facts.sustainedLoad]) {
    stall.cause.culprit &&= culprits.get(stall.cause.culprit);
    redactStall(stall, aliases);
  }
  redactFacts(facts, aliases);
}

export function redactOutlook(outlook: Outlook, redactor: Redactor): Outlook {
  return { ...outlook, silentServer: redactSilentServer(outlook.silentServer, redactor) };
}

export function redactSilentServer(server: SilentServer | undefined, { show }: Redactor): SilentServer | undefined {
  return (
    server && { ...server, name: server.name && show('log', server.name), version: show('version', server.version) }
  );
}

/** Changes it in place. */
export function redactIncident(incident: IncidentFacts, aliases: Aliases): void {
  const { cause, impact, conditions, changes } = incident;
  const { show, redactor } = aliases;
  if (CONDITIONS[cause.condition].culprit === 'subject' && cause.culprit !== undefined)
    incident.cause = { ...cause, culprit: show(subjectSortOf(cause.condition), cause.culprit) };
  for (const user of impact.users) user.name = show('sender', user.name);
  for (const failed of impact.failed) failed.action = shownAction(failed.action, aliases);
  for (const rise of changes.rises)
    Object.assign(rise, { user: show('sender', rise.user), action: shownAction(rise.action, aliases) });
  for (const edit of changes.edits) {
    const { user, resource, name, file } = edit;
    Object.assign(edit, {
      user: show('sender', user),
      resource: show('resource', resource),
      name: name && show(sortOfObjectsIn(resource), name),
      file: redactor.show('file', file),
    });
  }
  for (const condition of conditions) redactCondition(condition, aliases);
  for (const request of incident.worstRequests) request.quick &&= redactor.request(request.quick, 'spans');
  incident.droppedAttributes = redactor.droppedAttributes;
  if (!redactor.pseudonyms) return;
  incident.keptLeases = incident.keptLeases.map((name) => redactor.show('service', name));
  redactIds(incident, redactor.pseudonyms);
}

function subjectSortOf(id: ConditionId): Sort {
  return OTHER_SUBJECTS[id] ?? SUBJECTS[CONDITIONS[id].cause];
}

/** Its `writers` stay, for the page to find its lanes by. */
function redactCondition(condition: ConditionFacts, aliases: Aliases): void {
  const { id, subject, names, action, citations } = condition;
  const { show, redactor } = aliases;
  condition.subject = subject && show(subjectSortOf(id), subject);
  // Those are the ids of causes.
  if (id !== 'slow-for-several-reasons')
    condition.names = names?.map((name) => show(OTHER_NAMES[id] ?? subjectSortOf(id), name));
  condition.lease &&= redactor.show('object', condition.lease);
  condition.action = action && shownAction(action, aliases);
  condition.citations = citations.map((citation): Citation => {
    const file = redactor.show('file', citation.file);
    if ('quote' in citation) return { ...citation, file, ...aliases.quote(citation) };
    const { who } = citation.operation;
    return { ...citation, file, operation: { ...citation.operation, who: who && show('sender', who) } };
  });
}

/** An incident's ids are made of its subject and its cluster. */
function redactIds(incident: IncidentFacts, pseudonyms: Pseudonyms): void {
  incident.identity = pseudonyms.keyed(incident.identity);
  incident.origin = pseudonyms.origin(incident.origin);
  for (const condition of incident.conditions) {
    condition.identity = pseudonyms.keyed(condition.identity);
    condition.ledToBy &&= pseudonyms.keyed(condition.ledToBy);
  }
  for (const request of incident.worstRequests) request.identity = pseudonyms.identity(request.identity);
}

function redactFacts(facts: Facts, aliases: Aliases): void {
  const { show, redactor } = aliases;
  const { clients, users, resources, time, connectionFailures, webhooks, webhookFailures, servers } = facts;
  const rename = (sort: Sort, rows: { name: string }[]): void => {
    for (const row of rows) row.name = show(sort, row.name);
  };
  rename('user', users);
  rename('sender', facts.audited?.users ?? []);
  rename('client', clients);
  rename('resource', resources);
  for (const share of time) share.name = aliases.showCause(share.name);
  rename('address', connectionFailures);
  rename(
    'text',
    webhookFailures.flatMap((failure) => failure.reasons),
  );
  for (const row of [...webhooks, ...webhookFailures]) row.webhook = show('webhook', row.webhook);
  for (const server of servers) {
    server.name = redactor.show('log', server.name);
    server.service &&= redactor.show('service', server.service);
    server.version &&= redactor.show('version', server.version);
  }
}

function redactStall(stall: Stall, { show, redactor }: Aliases): void {
  stall.server = redactor.show('log', stall.server);
  stall.servers = stall.servers.map((server) => redactor.show('log', server));
  for (const row of stall.what) {
    const at = row.name.indexOf(OF_CLIENT);
    if (at !== -1) row.name = show('client', row.name.slice(0, at)) + row.name.slice(at);
  }
}

/** `write pods` */
function shownAction(action: string, { show }: Aliases): string {
  return action.replace(/(?<= ).*/s, (target) => show('resource', target));
}
