/** What the incidents come to, without any name. Those of one moment may be in any order. */
export const storyOf = ({ incidents }) =>
  incidents
    .map(({ start, end, harm, cause, impact: { users, failed, ...counts }, conditions }) =>
      JSON.stringify({
        ...{ start, end, harm, cause: cause.condition, basis: cause.basis, counts },
        users: users.map(({ slow, failed, requests }) => `${slow} ${failed} ${requests}`).sort(),
        failed: failed.map(({ count, of }) => `${count} of ${of}`).sort(),
        chain: conditions.map(({ id, start, end, basis }) => `${id} ${start} ${end} ${basis}`).sort(),
      }),
    )
    .sort();
