#include "admin/permit.h"

/*
 * Nothing below an admin's rows gives out a credential: no reset codes, no sign-ups, no changes to
 * accounts or devices. So no role can raise itself.
 */
static const permit_t permits[] = {
    {"startSession", ROLE_VIEWER, PERMIT_SIGNED_OUT | PERMIT_UNAUDITED},
    {"getSession", ROLE_VIEWER, PERMIT_IN_OUTAGE},
    {"endSession", ROLE_VIEWER, PERMIT_IN_OUTAGE | PERMIT_UNAUDITED},
    {"setOwnPassword", ROLE_VIEWER, 0},
    {"getStatus", ROLE_VIEWER, PERMIT_IN_OUTAGE},

    {"findUsers", ROLE_VIEWER, 0},
    {"getUser", ROLE_VIEWER, 0},
    {"listUserItems", ROLE_VIEWER, 0},
    {"listDrafts", ROLE_VIEWER, 0},
    {"listItems", ROLE_VIEWER, 0},
    {"getItem", ROLE_VIEWER, 0},
    {"playItem", ROLE_VIEWER, 0},
    {"getItemCover", ROLE_VIEWER, 0},
    {"listComments", ROLE_VIEWER, 0},
    {"getComments", ROLE_VIEWER, 0},
    {"getGroup", ROLE_VIEWER, 0},
    {"getGroups", ROLE_VIEWER, 0},
    {"listReports", ROLE_VIEWER, 0},

    {"findDevices", ROLE_VIEWER, PERMIT_MASK_TOKENS},
    {"getDeviceReport", ROLE_VIEWER, 0},
    {"getPushPreferences", ROLE_VIEWER, 0},
    {"getPushStatus", ROLE_VIEWER, 0},
    {"listPushes", ROLE_VIEWER, 0},
    {"listUserPushes", ROLE_VIEWER, 0},
    {"getPush", ROLE_VIEWER, 0},
    {"tracePush", ROLE_VIEWER, 0},

    {"startDeviceReport", ROLE_OPERATOR, 0},
    {"listCategories", ROLE_OPERATOR, 0},
    {"listAudiences", ROLE_OPERATOR, 0},
    {"getAudience", ROLE_OPERATOR, 0},
    {"saveAudience", ROLE_OPERATOR, 0},
    {"deleteAudience", ROLE_OPERATOR, 0},
    {"estimatePush", ROLE_OPERATOR, PERMIT_UNAUDITED},
    {"sendTestPush", ROLE_OPERATOR, 0},
    {"sendPush", ROLE_OPERATOR, 0},
    {"pausePush", ROLE_OPERATOR, 0},
    {"resumePush", ROLE_OPERATOR, 0},
    {"cancelPush", ROLE_OPERATOR, 0},

    {"fileReport", ROLE_OPERATOR, 0},
    {"takeItemDown", ROLE_OPERATOR, 0},
    {"restoreItem", ROLE_OPERATOR, 0},
    {"takeCommentDown", ROLE_OPERATOR, 0},
    {"ban", ROLE_OPERATOR, 0},
    {"unban", ROLE_OPERATOR, 0},

    {"issueResetCode", ROLE_ADMIN, 0},
    {"listOperators", ROLE_ADMIN, 0},
    {"createOperator", ROLE_ADMIN, 0},
    {"setOperatorRole", ROLE_ADMIN, 0},
    {"resetOperatorPassword", ROLE_ADMIN, 0},
    {"removeOperator", ROLE_ADMIN, 0},
    {"listKeys", ROLE_ADMIN, 0},
    {"createKey", ROLE_ADMIN, 0},
    {"revokeKey", ROLE_ADMIN, 0},
    {"listAudit", ROLE_ADMIN, 0},
};

const permit_t *permit_find(const char *route)
{
    for (size_t i = 0; i < COUNT_OF(permits); i++) {
        if (strcmp(permits[i].route, route) == 0) {
            return &permits[i];
        }
    }
    return nullptr;
}
