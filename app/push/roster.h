/*
 * A roster: devices, each with a note, packed. Slices and the ledger are both made of rosters.
 *
 * Devices with the same note form a group, which spells the note once. An entry is then the step
 * from the last owner and a tag: five bytes when owners are dense and come in order.
 */
#pragma once

#include "base/pack.h"
#include "push/reason.h"

typedef struct {
    reason_t reason;
    uint32_t charged_day; /* on which the owner's cap paid for it, or 0 */
    uint16_t status;      /* of the vendor's reply, or 0 */
    str_t provider;
    str_t detail; /* the vendor's words */
} note_t;

typedef struct {
    uint64_t owner;
    uint32_t tag; /* tells one owner's devices apart */
    str_t name;   /* a device id or a raw token, where the tag cannot find it; mostly empty */
} roster_entry_t;

/* Stands for a device id or raw token within a job. Its low half is the tag. */
static inline uint64_t roster_hash(str_t name)
{
    return str_hash(name, 0);
}

/* A raw token has no owner, so it is given one, which no user's id can equal. */
roster_entry_t roster_token_entry(str_t token);

/* `{.groups.arena = a}` is empty. It borrows the texts of notes. */
typedef struct {
    buf_t groups;
    size_t latest; /* the group that was last added to */
    size_t count;  /* of entries */
} roster_t;

void roster_add(roster_t *roster, const note_t *note, const roster_entry_t *entry);

/* In the roster's arena. */
str_t roster_pack(const roster_t *roster);

/* `{.rest.rest = packed}` is at the start. What it yields borrows those bytes. */
typedef struct {
    unpack_t rest;
    unpack_t group;
    bool named;
    note_t note;
    roster_entry_t entry;
} roster_reader_t;

/* Moves `note` and `entry` on. False at the end, and at bytes that are no roster. */
bool roster_next(roster_reader_t *reader);
