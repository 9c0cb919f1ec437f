#pragma once

#include <vector>

#include "storage/delta/edit_request.h"

namespace edgeloam::storage {

/// Whether the request may have a time with decimals. It needs no schema.
bool may_have_fractions(const EditRequest& request);
/// The changes that give a store the decimals which the request's times need. Numbers of no known
/// unit get none, since nothing would then tell a Time of the old unit from one of the new.
std::vector<EditRequest::Alteration> room_for_times(const EditRequest& request,
                                                    const Schema& schema);

SchemaChange raise_time_digits(const Schema& schema, int digits);
/// A conversion of that column, which is yet to be given its settings.
SchemaChange conversion_of(const Schema& schema, const Column& column);

}  // namespace edgeloam::storage
