# Units are chosen so that values have one or two digits, which keeps hand calculation pleasant.
# Variants store a scenario by name, so its variables and units never change. Add another instead.

house-prices:
  who: An estate agent
  case: house
  cases: houses
  x: {name: floor area, unit: tens of square metres, scale: 10, base_unit: square metres, range: [6, 20], slope: [1.5, 3]}
  y: {name: sale price, unit: tens of thousands of dollars, scale: 10000, base_unit: dollars, limits: [8, 120]}
  intercept: [4, 10]
  zero_is_meaningful: false
  others:
    - {name: age, unit: years, singular: year, range: [1, 15], slope: [-0.6, -0.2]}
    - {name: distance to the centre, unit: kilometres, singular: kilometre, range: [1, 12], slope: [-0.9, -0.3]}
    - {name: garden area, unit: hundreds of square metres, scale: 100, base_unit: square metres, range: [0, 8], slope: [0.5, 1.5]}
  twin: {name: number of rooms}
  lurking: the wealth of the neighbourhood

salaries:
  who: A personnel officer
  case: employee
  cases: employees
  x: {name: work experience, unit: years, singular: year, range: [0, 12], slope: [1.5, 3.5]}
  y: {name: annual salary, unit: thousands of dollars, scale: 1000, base_unit: dollars, limits: [24, 150]}
  intercept: [34, 46]
  zero_is_meaningful: true
  others:
    - {name: higher education, unit: years, singular: year, range: [0, 8], slope: [1.5, 3]}
    - {name: team size, range: [2, 12], slope: [0.4, 1.2]}
    - {name: annual training, unit: days, singular: day, range: [0, 10], slope: [0.2, 0.8]}
  twin: {name: age, unit: years, singular: year}
  lurking: the kind of job held

advertising: &advertising
  who: A marketing analyst
  case: shop
  cases: shops
  x: {name: advertising spend, unit: thousands of dollars, scale: 1000, base_unit: dollars, range: [0, 12], slope: [1.5, 4]}
  y: {name: monthly revenue, unit: thousands of dollars, scale: 1000, base_unit: dollars, limits: [8, 150]}
  intercept: [20, 35]
  zero_is_meaningful: true
  can_be_assigned: true
  others:
    - {name: floor space, unit: hundreds of square metres, scale: 100, base_unit: square metres, range: [1, 9], slope: [1.5, 3.5]}
    - {name: number of rival shops, range: [0, 7], slope: [-2, -0.8]}
    - {name: daily opening time, unit: hours, singular: hour, range: [7, 14], slope: [0.8, 2]}
  twin: {name: number of adverts}
  lurking: the size of the town

exam-scores:
  who: A lecturer
  case: student
  cases: students
  x: {name: weekly study time, unit: hours, singular: hour, range: [0, 12], slope: [1.8, 3.2]}
  y: {name: exam score, unit: points, singular: point, limits: [15, 100]}
  intercept: [40, 52]
  zero_is_meaningful: true
  can_be_assigned: true
  others:
    - {name: number of classes missed, range: [0, 8], slope: [-2, -0.8]}
    - {name: nightly sleep, unit: hours, singular: hour, range: [4, 10], slope: [0.6, 1.5]}
    - {name: weekly paid work, unit: hours, singular: hour, range: [0, 15], slope: [-0.7, -0.2]}
  twin: {name: number of exercises done}
  lurking: interest in the subject

used-cars: &used-cars
  who: A used-car dealer
  case: car
  cases: cars
  x: {name: age, unit: years, singular: year, range: [2, 12], slope: [-1.8, -1.1]}
  y: {name: resale price, unit: thousands of dollars, scale: 1000, base_unit: dollars, limits: [2, 60]}
  intercept: [26, 33]
  zero_is_meaningful: false
  others:
    - {name: engine power, unit: tens of kilowatts, scale: 10, base_unit: kilowatts, range: [6, 15], slope: [0.4, 1]}
    - {name: number of past owners, range: [1, 6], slope: [-1, -0.4]}
    - {name: warranty length, unit: months, singular: month, range: [0, 12], slope: [0.1, 0.3]}
  twin: {name: distance driven, unit: thousands of kilometres, scale: 1000, base_unit: kilometres}
  lurking: the equipment fitted when new

ice-cream:
  who: An ice-cream seller
  case: summer day
  cases: summer days
  x: {name: midday temperature, unit: °C, range: [18, 32], slope: [1.5, 2.5]}
  y: {name: sales volume, unit: litres, singular: litre, limits: [2, 120]}
  intercept: [-16, -8]
  zero_is_meaningful: false
  others:
    - {name: rainfall, unit: millimetres, singular: millimetre, range: [0, 8], slope: [-1.5, -0.6]}
    - {name: wind speed, unit: metres per second, singular: metre per second, range: [0, 10], slope: [-0.9, -0.3]}
    - {name: opening time, unit: hours, singular: hour, range: [5, 12], slope: [1, 2.5]}
  twin: {name: sunshine, unit: hours, singular: hour}
  lurking: the timing of the school holidays

heating:
  who: A building manager
  case: winter day
  cases: winter days
  x: {name: outdoor temperature, unit: °C, range: [0, 13], slope: [-3, -1.6]}
  y: {name: heating energy use, unit: kilowatt-hours, singular: kilowatt-hour, limits: [4, 120]}
  intercept: [52, 66]
  zero_is_meaningful: true
  others:
    - {name: wind speed, unit: metres per second, singular: metre per second, range: [0, 10], slope: [0.6, 1.5]}
    - {name: sunshine, unit: hours, singular: hour, range: [0, 8], slope: [-1.5, -0.5]}
    - {name: time occupied, unit: hours, singular: hour, range: [6, 16], slope: [0.5, 1.4]}
  twin: {name: ground temperature, unit: °C}
  lurking: the length of the day

wheat:
  who: An agronomist
  case: field
  cases: fields
  x: {name: fertiliser use, unit: tens of kilograms per hectare, scale: 10, base_unit: kilograms per hectare, range: [0, 14], slope: [1.4, 2.8]}
  y: {name: wheat yield, unit: hundreds of kilograms per hectare, scale: 100, base_unit: kilograms per hectare, limits: [12, 110]}
  intercept: [30, 42]
  zero_is_meaningful: true
  can_be_assigned: true
  others:
    - {name: spring rainfall, unit: centimetres, singular: centimetre, range: [8, 20], slope: [0.5, 1.2]}
    - {name: weed density, unit: plants per square metre, singular: plant per square metre, range: [0, 12], slope: [-1, -0.4]}
    - {name: sowing delay, unit: days, singular: day, range: [0, 14], slope: [-0.6, -0.2]}
  twin: {name: fertiliser cost, unit: dollars per hectare, singular: dollar per hectare}
  lurking: the skill of the farmer

deliveries:
  who: A courier firm
  case: delivery
  cases: deliveries
  x: {name: distance, unit: kilometres, singular: kilometre, range: [2, 14], slope: [1.8, 3.2]}
  y: {name: delivery time, unit: minutes, singular: minute, limits: [6, 100]}
  intercept: [8, 15]
  zero_is_meaningful: false
  others:
    - {name: number of parcels, range: [1, 9], slope: [0.8, 2]}
    - {name: number of floors to climb, range: [0, 8], slope: [0.3, 0.9]}
    - {name: driver experience, unit: years, singular: year, range: [0, 10], slope: [-0.8, -0.3]}
  twin: {name: number of junctions}
  lurking: the time of day

fuel-economy:
  who: A motoring magazine
  case: car
  cases: cars
  x: {name: weight, unit: hundreds of kilograms, scale: 100, base_unit: kilograms, range: [9, 21], slope: [-1.1, -0.7]}
  y: {name: fuel economy, unit: kilometres per litre, singular: kilometre per litre, decimals: 1, limits: [4, 30]}
  intercept: [28, 32]
  zero_is_meaningful: false
  others:
    - {name: age, unit: years, singular: year, range: [0, 12], slope: [-0.3, -0.1]}
    - {name: number of gears, range: [4, 9], slope: [0.2, 0.6]}
    - {name: tyre width, unit: centimetres, singular: centimetre, range: [16, 26], slope: [-0.3, -0.1]}
  twin: {name: length, unit: centimetres, singular: centimetre}
  lurking: the power of the engine

pulse:
  who: A sports scientist
  case: adult
  cases: adults
  x: {name: weekly exercise time, unit: hours, singular: hour, range: [0, 11], slope: [-2, -1.1]}
  y: {name: resting pulse, unit: beats per minute, singular: beat per minute, limits: [42, 105]}
  intercept: [76, 84]
  zero_is_meaningful: true
  can_be_assigned: true
  others:
    - {name: daily coffee intake, unit: cups, singular: cup, range: [0, 6], slope: [0.5, 1.4]}
    - {name: nightly sleep, unit: hours, singular: hour, range: [4, 10], slope: [-1.2, -0.4]}
    - {name: number of cigarettes a day, range: [0, 12], slope: [0.3, 0.7]}
  twin: {name: weekly running distance, unit: kilometres, singular: kilometre}
  lurking: general health

rents:
  who: A housing researcher
  case: flat
  cases: flats
  x: {name: distance to the centre, unit: kilometres, singular: kilometre, range: [2, 14], slope: [-0.9, -0.6]}
  y: {name: monthly rent, unit: hundreds of dollars, scale: 100, base_unit: dollars, decimals: 1, limits: [4, 40]}
  intercept: [19, 24]
  zero_is_meaningful: false
  others:
    - {name: floor area, unit: tens of square metres, scale: 10, base_unit: square metres, range: [3, 11], slope: [0.7, 1.4]}
    - {name: floor number, range: [0, 9], slope: [0.1, 0.4]}
    - {name: time since renovation, unit: years, singular: year, range: [0, 12], slope: [-0.3, -0.1]}
  twin: {name: commuting time, unit: minutes, singular: minute}
  lurking: the age of the building

trees: &trees
  who: A forester
  case: pine
  cases: pines
  x: {name: trunk diameter, unit: centimetres, singular: centimetre, range: [14, 30], slope: [0.5, 0.8]}
  y: {name: tree height, unit: metres, singular: metre, decimals: 1, limits: [5, 40]}
  intercept: [2, 6]
  zero_is_meaningful: false
  others:
    - {name: altitude, unit: hundreds of metres, scale: 100, base_unit: metres, range: [1, 10], slope: [-0.6, -0.2]}
    - {name: soil depth, unit: tens of centimetres, scale: 10, base_unit: centimetres, range: [3, 12], slope: [0.2, 0.6]}
    - {name: number of close neighbours, range: [0, 8], slope: [0.1, 0.4]}
  twin: {name: age, unit: years, singular: year}
  lurking: the quality of the soil

altitude:
  who: A meteorologist
  case: weather station
  cases: weather stations
  x: {name: altitude, unit: hundreds of metres, scale: 100, base_unit: metres, range: [0, 15], slope: [-0.8, -0.5]}
  y: {name: mean July temperature, unit: °C, decimals: 1, limits: [3, 34]}
  intercept: [20, 26]
  zero_is_meaningful: true
  others:
    - {name: distance inland, unit: tens of kilometres, scale: 10, base_unit: kilometres, range: [0, 12], slope: [0.1, 0.3]}
    - {name: daily sunshine, unit: hours, singular: hour, range: [4, 11], slope: [0.3, 0.7]}
    - {name: July rainfall, unit: centimetres, singular: centimetre, range: [2, 12], slope: [-0.4, -0.1]}
  twin: {name: winter snow cover, unit: days, singular: day}
  lurking: the distance from the equator

batteries:
  who: A repair shop
  case: phone
  cases: phones
  x: {name: time in use, unit: months, singular: month, range: [0, 18], slope: [-0.5, -0.3]}
  y: {name: battery life, unit: hours, singular: hour, decimals: 1, limits: [4, 32]}
  intercept: [18, 23]
  zero_is_meaningful: true
  others:
    - {name: brightness setting, range: [1, 10], slope: [-0.6, -0.2]}
    - {name: number of background apps, range: [0, 12], slope: [-0.3, -0.1]}
    - {name: rated capacity, unit: watt-hours, singular: watt-hour, range: [11, 19], slope: [0.4, 0.9]}
  twin: {name: number of charges}
  lurking: the generation of the phone

machines: &machines
  who: A factory engineer
  case: machine
  cases: machines
  x: {name: age, unit: years, singular: year, range: [3, 14], slope: [1.4, 3]}
  y: {name: annual repair cost, unit: hundreds of dollars, scale: 100, base_unit: dollars, limits: [1, 100]}
  intercept: [4, 10]
  zero_is_meaningful: false
  others:
    - {name: daily running time, unit: hours, singular: hour, range: [6, 16], slope: [0.6, 1.5]}
    - {name: number of services a year, range: [0, 6], slope: [-1.4, -0.5]}
    - {name: operator experience, unit: years, singular: year, range: [0, 12], slope: [-0.6, -0.2]}
  twin: {name: total output, unit: thousands of parts, scale: 1000, base_unit: parts}
  lurking: the make of the machine

homes:
  who: An estate agent
  case: house
  cases: houses
  x: {name: floor area, unit: square metres, singular: square metre, range: [70, 130], slope: [1.5, 3]}
  y: {name: sale price, unit: thousands of dollars, scale: 1000, base_unit: dollars, limits: [80, 1200]}
  intercept: [40, 100]
  zero_is_meaningful: false
  others:
    - {name: age, unit: years, singular: year, range: [1, 15], slope: [-6, -2]}
    - {name: distance to the centre, unit: kilometres, singular: kilometre, range: [1, 12], slope: [-9, -3]}
    - {name: garden length, unit: metres, singular: metre, range: [2, 18], slope: [2, 5]}
  twin: {name: number of rooms}
  lurking: the wealth of the neighbourhood

shops:
  <<: *advertising
  others:
    - {name: number of sales staff, range: [1, 9], slope: [1.5, 3.5]}
    - {name: number of rival shops, range: [0, 7], slope: [-2, -0.8]}
    - {name: daily opening time, unit: hours, singular: hour, range: [7, 14], slope: [0.8, 2]}

car-prices:
  <<: *used-cars
  others:
    - {name: number of optional extras, range: [0, 9], slope: [0.4, 1]}
    - {name: number of past owners, range: [1, 6], slope: [-1, -0.4]}
    - {name: warranty length, unit: months, singular: month, range: [0, 12], slope: [0.1, 0.3]}
  intercept: [27, 34]

pines:
  <<: *trees
  others:
    - {name: ground slope, unit: degrees, singular: degree, range: [1, 12], slope: [-0.5, -0.2]}
    - {name: monthly rainfall, unit: centimetres, singular: centimetre, range: [3, 12], slope: [0.2, 0.6]}
    - {name: number of close neighbours, range: [0, 8], slope: [0.1, 0.4]}

tomatoes:
  who: A market gardener
  case: bed
  cases: beds
  x: {name: compost use, unit: kilograms, singular: kilogram, range: [0, 14], slope: [1.4, 2.8]}
  y: {name: tomato harvest, unit: kilograms, singular: kilogram, limits: [12, 110]}
  intercept: [30, 42]
  zero_is_meaningful: true
  can_be_assigned: true
  others:
    - {name: daily watering, unit: litres, singular: litre, range: [8, 20], slope: [0.5, 1.2]}
    - {name: weed density, unit: plants per square metre, singular: plant per square metre, range: [0, 12], slope: [-1, -0.4]}
    - {name: planting delay, unit: days, singular: day, range: [0, 14], slope: [-0.6, -0.2]}
  twin: {name: compost cost, unit: dollars, singular: dollar}
  lurking: the care that each bed gets

lorries:
  who: A haulage firm
  case: trip
  cases: trips
  x: {name: load, unit: tonnes, singular: tonne, range: [4, 20], slope: [0.6, 1]}
  y: {name: fuel use, unit: litres per 100 km, singular: litre per 100 km, decimals: 1, limits: [12, 60]}
  intercept: [18, 23]
  zero_is_meaningful: false
  others:
    - {name: vehicle age, unit: years, singular: year, range: [0, 12], slope: [0.1, 0.4]}
    - {name: number of stops, range: [1, 9], slope: [0.3, 0.7]}
    - {name: driver experience, unit: years, singular: year, range: [0, 10], slope: [-0.4, -0.1]}
  twin: {name: number of pallets}
  lurking: the size of the lorry

hotels:
  who: A travel writer
  case: hotel
  cases: hotels
  x: {name: distance to the centre, unit: kilometres, singular: kilometre, range: [2, 14], slope: [-3.5, -2.2]}
  y: {name: nightly rate, unit: dollars, singular: dollar, limits: [25, 180]}
  intercept: [95, 110]
  zero_is_meaningful: false
  others:
    - {name: room size, unit: square metres, singular: square metre, range: [14, 26], slope: [0.8, 1.8]}
    - {name: guest rating, unit: points, singular: point, range: [4, 10], slope: [1.5, 3.5]}
    - {name: time since renovation, unit: years, singular: year, range: [0, 12], slope: [-1.2, -0.4]}
  twin: {name: taxi fare to the centre, unit: dollars, singular: dollar}
  lurking: the age of the building

lakes:
  who: An ecologist
  case: lake sample
  cases: lake samples
  x: {name: depth, unit: metres, singular: metre, range: [0, 15], slope: [-0.8, -0.5]}
  y: {name: water temperature, unit: °C, decimals: 1, limits: [3, 34]}
  intercept: [20, 25]
  zero_is_meaningful: true
  others:
    - {name: distance to the inflow, unit: kilometres, singular: kilometre, range: [0, 12], slope: [0.1, 0.3]}
    - {name: daily sunshine, unit: hours, singular: hour, range: [4, 11], slope: [0.3, 0.7]}
    - {name: wind speed, unit: metres per second, singular: metre per second, range: [2, 12], slope: [-0.4, -0.1]}
  twin: {name: water pressure, unit: kilopascals, singular: kilopascal}
  lurking: the distance from the shore

downtime:
  <<: *machines
  y: {name: annual downtime, unit: hours, singular: hour, limits: [1, 100]}
