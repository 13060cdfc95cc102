-- Who left a private group by their own choice, so that its owner cannot simply put them back.
CREATE TABLE departures LIKE follows;
