// What the report tells people to do to an API server. It may be pasted into production, so each piece is stated once.
// None names --vmodule: with --logging-format=json, that flag stops the API server from starting.

export const TO_LOG_BLOCKS = 'start the API server with --v=2';

export const TO_LOG_WAITS = 'start the API server with --v=3, which logs a line for every request';

/** The route is one of profiling's, which k3s and the CIS benchmark turn off. */
export const TO_LOG_BLOCKS_NOW =
  'Unless it has --profiling=false, you can raise its level without a restart, but only on the replica that answers: printf 2 | kubectl replace --raw /debug/flags/v -f -';

/** Without the parameter, the dump has no column for the user. */
export const SHOW_QUEUE = "kubectl get --raw '/debug/api_priority_and_fairness/dump_requests?includeRequestDetails=1'";
