"""The HTTP status of each error. The API reads it one way and the client the other."""

from stilltrue_core import errors

HTTP_STATUSES: dict[type[errors.StilltrueError], int] = {
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.InvalidInput: 422,
    errors.QuotaExceeded: 429,
    errors.Unavailable: 503,
}
