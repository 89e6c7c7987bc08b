// What the report tells people to do to an API server. It may be pasted into production, so each piece is stated once.
// None names --vmodule: with --logging-format=json, that flag stops the API server from starting.

import type { Outlook } from '../diagnose/outlook.ts';
import type { SilentServer } from '../evidence/server-starts.ts';
import type { Platform } from '../model/snapshot.ts';

/** These run the API server themselves, and let nobody set its flags. */
export const CLOUDS = { eks: 'EKS', gke: 'GKE', aks: 'AKS' };

export const TO_LOG_BLOCKS = 'start the API server with --v=2';

export const TO_LOG_WAITS = 'start the API server with --v=3, which logs a line for every request';

/** The route is one of profiling's, which k3s and the CIS benchmark turn off. */
const TO_LOG_BLOCKS_NOW =
  'Unless it has --profiling=false, you can raise its level without a restart, but only on the replica that answers: printf 2 | kubectl replace --raw /debug/flags/v -f -';

/** Without the parameter, the dump has no column for the user. */
export const SHOW_QUEUE = "kubectl get --raw '/debug/api_priority_and_fairness/dump_requests?includeRequestDetails=1'";

const WHY_SILENT = 'from 1.31 none is logged below --v=2, however slow a request is';

function toEndSilence(hasAuditLog: boolean): string {
  const audit = hasAuditLog ? 'For the steps inside a request,' : 'Add its audit log, which has every slow request. Or';
  return `${audit} ${TO_LOG_BLOCKS}. ${TO_LOG_BLOCKS_NOW}`;
}

/** For an alert, which knows neither the server's name nor its version. */
export const ABOUT_ANY_SILENCE = `It logs no Trace block: ${WHY_SILENT}. ${toEndSilence(false)}`;

/** Why a server logged no block, and the ways out. */
export function describeSilence(server: SilentServer | undefined): string | undefined {
  if (!server) return undefined;
  const { name = "The API server's log", version, hasAuditLog } = server;
  return `${name} is of Kubernetes ${version} and has no block: ${WHY_SILENT}. ${toEndSilence(hasAuditLog)}`;
}

/** How to get blocks, which never asks for a log that was given. */
export function askForBlocks({
  hasApiServerLog,
  silentServer,
}: Pick<Outlook, 'hasApiServerLog' | 'silentServer'>): string {
  const fromNewer = `From 1.31, ${TO_LOG_BLOCKS} to have it log them.`;
  return describeSilence(silentServer) ?? (hasApiServerLog ? fromNewer : `Add the API server's log. ${fromNewer}`);
}

/** How to get a log that has every request. */
export function askForRequests(platform: Platform['name'] | undefined): string {
  return platform && platform !== 'k3s'
    ? `Turn on the audit log in the cluster's ${CLOUDS[platform]} settings, and add an export of it.`
    : `Add the audit log, which the API server writes with --audit-policy-file and --audit-log-path. Or ${TO_LOG_WAITS}.`;
}
