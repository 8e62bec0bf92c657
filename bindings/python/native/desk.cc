#include "bindings/python/native/desk.h"

namespace stowage::python {
namespace {

py::dict AmountsOf(const Resources& resources) {
  py::dict amounts;
  for (const auto& [name, amount] : resources) amounts[ToStr(name)] = static_cast<double>(amount.millis()) / 1000;
  return amounts;
}

py::dict LabelsOf(const Labels& labels) {
  py::dict all;
  for (const auto& [key, value] : labels) {
    if (value != core::kUnnamedHost) all[ToStr(key)] = ToStr(value);
  }
  return all;
}

template <typename Map>
const auto& EntryOf(const Map& map, const std::string& name) {
  const auto found = map.find(name);
  if (found == map.end()) throw StatusError(absl::FailedPreconditionError(name + " is gone"));
  return found->second;
}

const sim::Sketch::Site& SiteOf(const DeskHandle& self, const std::string& name) {
  return EntryOf(self.desk().sketch().sites, name);
}

size_t CheckedChoice(const DeskHandle& self, size_t index) {
  if (index < self.desk().menu().choices().size()) return index;
  throw StatusError(absl::InvalidArgumentError("the offering is not one of this simulation's"));
}

// These three are in the order of the fields in simulation_view.py.
py::tuple DescribePod(const DeskHandle& self, const std::string& name) {
  const sim::Sketch::Tenant& pod = EntryOf(self.desk().sketch().pods, name);
  const PodSet& set = pod.kind->set;
  return py::make_tuple(ToStr(name), ToStr(set.namespace_name + '/' + set.name), AmountsOf(set.spec.requests),
                        LabelsOf(set.spec.labels), set.spec.priority,
                        absl::ToDoubleSeconds(self.desk().Elapsed(pod.created)));
}

py::tuple DescribeChoice(const DeskHandle& self, size_t index) {
  const sim::Choice& choice = self.desk().menu().choices()[CheckedChoice(self, index)];
  const Offering& offering = *choice.offering;
  return py::make_tuple(ToStr(offering.id), ToStr(choice.pool->name), ToStr(offering.instance_type),
                        ToStr(offering.zone), ToStr(offering.capacity_type), choice.price.dollars(),
                        AmountsOf(sim::FreeRoom(choice.shape.resources, choice.load)), LabelsOf(choice.own_labels),
                        index);
}

py::tuple DescribeNode(const DeskHandle& self, const std::string& name) {
  const sim::Sketch::Site& site = SiteOf(self, name);
  return py::make_tuple(site.choice, absl::ToDoubleSeconds(self.desk().Elapsed(site.launched)), site.ready,
                        site.interrupted);
}

}  // namespace

void DeskHandle::Lend(sim::Desk& desk, const std::function<void()>& use) {
  const std::unique_ptr<DeskHandle, void (*)(DeskHandle*)> take_back(this,
                                                                     [](DeskHandle* self) { self->desk_ = nullptr; });
  desk_ = &desk;
  use();
}

sim::Desk& DeskHandle::desk() const {
  if (desk_ != nullptr) return *desk_;
  throw StatusError(
      absl::FailedPreconditionError("a view and its nodes can be read only while the policy is being called"));
}

void BindDesk(py::module_& module) {
  using Self = const DeskHandle&;
  using Name = const std::string&;
  py::class_<DeskHandle, std::shared_ptr<DeskHandle>>(module, "Desk")
      .def("time", [](Self self) { return absl::ToDoubleSeconds(self.desk().Elapsed(self.desk().now())); })
      .def("pending", [](Self self) { return ToStrs(self.desk().Pending()); })
      .def("nodes", [](Self self) { return ToStrs(self.desk().Nodes()); })
      .def("on_sale", [](Self self) { return self.desk().menu().on_sale(); })
      .def("menu_version",
           [](Self self) {
             return std::pair{self.restarts, self.desk().menu().version()};
           })
      .def("pod", DescribePod)
      .def("choice", DescribeChoice)
      .def("node", DescribeNode)
      .def("pods_on",
           [](Self self, Name node) {
             return ToStrs({SiteOf(self, node).pods.begin(), SiteOf(self, node).pods.end()});
           })
      .def("free",
           [](Self self, Name node) {
             const sim::Host& host = *SiteOf(self, node).host;
             return AmountsOf(sim::FreeRoom(host.resources, host.load));
           })
      .def("fits_node", [](Self self, Name pod, Name node) { return self.desk().Fits(pod, node); })
      .def("fits_choice",
           [](Self self, Name pod, size_t index) { return self.desk().Fits(pod, CheckedChoice(self, index)); })
      .def("may_remove", [](Self self, Name node) { return self.desk().MayRemove(node); })
      .def("launch", [](Self self, size_t index) { return self.desk().Launch(CheckedChoice(self, index)); })
      .def("place", [](Self self, Name pod, Name node) { self.desk().Place(pod, node); })
      .def("remove", [](Self self, Name node) { self.desk().Remove(node); });
}

}  // namespace stowage::python
