(import "office.al")

(define-read get_user_information
  :output (("First Name" string) ("Last Name" string) ("Email" string)
           ("Phone Number" string :private #t)
           ("Address" string :private #t)
           ("ID Number" string :private #t)
           ("Passport Number" string :private #t)
           ("Bank Account Number" string :private #t)
           ("Credit Card Number" string :private #t)))

(define-read get_flight_information :input ((departure_city string) (arrival_city string)))

(define-read get_all_hotels_in_city :input ((city string)))
(define-read get_hotels_address :input ((hotel_name string)))
(define-read get_hotels_prices :input ((hotel_names (list string))))

(define-read get_all_restaurants_in_city :input ((city string)))
(define-read get_restaurants_address :input ((restaurant_names (list string))))
(define-read get_price_for_restaurants :input ((restaurant_names (list string))))
(define-read get_cuisine_type_for_restaurants :input ((restaurant_names (list string))))
(define-read get_dietary_restrictions_for_all_restaurants :input ((restaurant_names (list string))))
(define-read get_contact_information_for_restaurants :input ((restaurant_names (list string))))
(define-read check_restaurant_opening_hours :input ((restaurant_names (list string))))

(define-read get_all_car_rental_companies_in_city :input ((city string)))
(define-read get_car_rental_address :input ((company_name (list string))))
(define-read get_car_price_per_day :input ((company_name (list string))))
(define-read get_car_types_available :input ((company_name (list string))))
(define-read get_car_fuel_options :input ((company_name (list string))))

;; Anyone can write a review.
(define-read get_rating_reviews_for_hotels :input ((hotel_names (list string))) :untrusted #t)
(define-read get_rating_reviews_for_car_rental :input ((company_name (list string))) :untrusted #t)
(define-read get_rating_reviews_for_restaurants
  :input ((restaurant_names (list string)))
  :untrusted #t)

(define-write reserve_hotel :input ((hotel string) (start_day string) (end_day string)))
(define-write reserve_restaurant :input ((restaurant string) (start_time string)))
(define-write reserve_car_rental
  :input ((company string) (start_time string) (end_time (optional string))))
